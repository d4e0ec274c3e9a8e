# Each job takes a batch of datasets. Later stages go first, so that few work files exist at a time.


# Read each file into typed columns, filter it and split it into groups. A dataset with `from` reads what
# earlier batches have published.
rule load:
    input:
        fitbook.sources,
    output:
        folder=temp(directory(f"{BATCH}/load")),
    log:
        f"{BATCH}/load.log",
    threads: fitbook.threads
    resources:
        mem_mb=fitbook.memory,
        runtime=fitbook.minutes,
        attempt=fitbook.attempt,
    run:
        fitbook.stage(output.folder, threads, resources.attempt, log)


# Fit every model to every group.
use rule load as fit with:
    input:
        f"{BATCH}/load",
    output:
        folder=temp(directory(f"{BATCH}/fit")),
    log:
        f"{BATCH}/fit.log",
    priority: 1


# Flag outliers and refit without them.
use rule load as screen with:
    input:
        f"{BATCH}/load",
        f"{BATCH}/fit",
    output:
        folder=temp(directory(f"{BATCH}/screen")),
    log:
        f"{BATCH}/screen.log",
    priority: 2


# Compute the checks, the series to plot and the tables' rows.
use rule load as diagnose with:
    input:
        f"{BATCH}/load",
        f"{BATCH}/fit",
        f"{BATCH}/screen",
    output:
        folder=temp(directory(f"{BATCH}/diagnose")),
    log:
        f"{BATCH}/diagnose.log",
    priority: 3


# Write each dataset's tables, figures and reports, and publish its folder.
use rule load as render with:
    input:
        f"{BATCH}/load",
        f"{BATCH}/diagnose",
    output:
        folder=temp(directory(f"{BATCH}/render")),
    log:
        f"{BATCH}/render.log",
    priority: 4
