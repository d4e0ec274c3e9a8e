include: "workflow/Snakefile"


# Snakemake takes its default target from this file only, so the included one is named again.
rule default:
    default_target: True
    input:
        rules.all.input,
