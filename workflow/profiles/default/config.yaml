# Jobs only hand tasks to fitbook's warm workers, so they need no process of their own.
force-use-threads: true
scheduler: greedy
# fitbook locks its output itself, with a lock that cannot outlive a killed run.
nolock: true
rerun-incomplete: true
