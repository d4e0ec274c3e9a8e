# The edges to a parent workflow. local() keeps the module's prefix off paths that are already whole.


# A run is planned from the contents of its data, so the plan waits for the files that the parent makes.
checkpoint await_data:
    input:
        lambda wildcards: [local(path) for path in fitbook.made_by_parent()],
    output:
        touch(f"{fitbook.work}/data-made"),
    localrule: True


# Lets the parent ask for a table by its path. The run has published it by now, and update() keeps Snakemake from
# deleting it.
rule table:
    input:
        lambda wildcards: fitbook.behind_tables(checkpoints),
    output:
        update(local(f"{fitbook.results}/{{table}}")),
    wildcard_constraints:
        table=fitbook.tables,
    localrule: True
    run:
        pass
