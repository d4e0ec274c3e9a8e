# Everything that fitbook imports. In this environment, `pip install --no-deps .` adds fitbook itself.
name: fitbook
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python >=3.11
  - charset-normalizer >=3.4
  - click >=8.2
  - jinja2 >=3.1
  - matplotlib-base >=3.10
  - numpy >=2.0
  - pandas >=2.2
  - pyarrow >=20
  - pydantic >=2.11
  - pypdf >=6
  - pyyaml >=6
  - rich >=13
  - scipy >=1.15
  - statsmodels >=0.14.4
  - pip
  - pip:
      - python-calamine>=0.12
      - snakemake>=9.27,<10
      - typst>=0.15.2
      - xlsxwriter>=3.2
      - pillow>=10
