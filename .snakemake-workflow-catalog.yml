usage:
  desc: >-
    The rules import the fitbook package and run in Snakemake's own environment, so install it there first:
    `pip install .` in a checkout. workflow/envs/fitbook.yaml is a conda environment for both.
  # No rule has a conda or container directive, so --software-deployment-method deploys nothing.
  software-stack-deployment:
    conda: false
    singularity: false
    singularity+conda: false
  report: true
