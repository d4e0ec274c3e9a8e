# Memory and run time are set by the rules, from the size of each batch.
executor: slurm
jobs: 50
latency-wait: 60
# A retry gets twice the memory and time.
retries: 1
keep-going: true
# sacct hangs where the cluster keeps no accounting, and squeue works everywhere.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 5
seconds-between-status-checks: 5
# default-resources:
#   slurm_account: my-account
#   slurm_partition: short
