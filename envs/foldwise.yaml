# An environment to run foldwise in, once `pip install --no-deps --editable .` has added it.
# These are the dependencies of pyproject.toml, from conda-forge; a test keeps the two in step.
name: foldwise
channels: [conda-forge, nodefaults]
dependencies:
  - python>=3.11,<3.14
  - annotated-types>=0.7
  - filelock>=3.16
  - jinja2>=3.1
  - joblib>=1.5
  - markdown-it-py>=3
  - matplotlib-base>=3.10
  - numba>=0.61
  - numpy>=2.1
  - pandas>=2.2
  - pyarrow>=18
  - pydantic>=2.9
  - pygments>=2.18
  - python-calamine>=0.3
  - pylatexenc>=2.10
  - pyyaml>=6
  - requests>=2.32
  - scikit-learn>=1.7
  - scipy>=1.15
  - seaborn-base>=0.13
  - tabulate>=0.9
  - threadpoolctl>=3.5
  - tqdm>=4.66
  - pip
  - pip:
      - snakemake>=9,<10 # not on conda-forge
