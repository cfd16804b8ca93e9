# Runs the studies of the library's own methods, and fails if a committed result has gone stale.
name: validation

on:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  validation:
    runs-on: ubuntu-latest
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
          cache: pip
      - run: python3 run.py snakemake --cores all validation
      - uses: actions/upload-artifact@v7
        with:
          name: validation
          if-no-files-found: error
          path: |
            docs/validation/
            results/*.csv
            results/findings/
      - run: python3 run.py snakemake --cores all check_validation
