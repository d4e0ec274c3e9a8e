usage:
  desc: >-
    The workflow imports the fitbook package, so install it into Snakemake's environment first:
    `pip install .` in a checkout. workflow/envs/fitbook.yaml is a conda environment for both.
  software-stack-deployment:
    conda: true
  report: true
