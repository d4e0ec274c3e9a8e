# Join the datasets' tables, and write the index and run.json.
rule summarize:
    input:
        fitbook.rendered,
    output:
        reports=report(
            directory(f"{RUN}/reports"), patterns=["{name}"], category="fitbook"
        ),
    log:
        f"{RUN}/summarize.log",
    resources:
        mem_mb=fitbook.memory,
        runtime=fitbook.minutes,
    run:
        fitbook.summarize(output.reports, log)


# Fail, once everything is written, for as long as any dataset or model is failed or rejected.
rule verdict:
    input:
        f"{RUN}/reports",
    output:
        marker=f"{RUN}/passed",
    log:
        f"{RUN}/verdict.log",
    retries: 0
    localrule: True
    run:
        fitbook.judge(output.marker, log, WorkflowError)
