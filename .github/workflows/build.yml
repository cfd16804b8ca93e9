name: build

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      matrix:
        python: ["3.11", "3.12", "3.13"]
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: ${{ matrix.python }}
          cache: pip
      - run: bash .ci/run

  # The oldest Python and the lowest version of each dependency that pyproject.toml allows.
  lowest:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - run: pip install uv
      - run: uv venv
      - run: uv pip install --resolution lowest-direct -r pyproject.toml
      # The tools of the tests have no lower bounds, so they come second and may change nothing.
      - run: uv pip freeze > "$RUNNER_TEMP/lowest.txt"
      - run: uv pip install --constraint "$RUNNER_TEMP/lowest.txt" --editable ".[dev,dask]"
      - run: |
          source .venv/bin/activate
          pytest

  figures:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
          cache: pip
      - run: python3 run.py snakemake --cores all
      - uses: actions/upload-artifact@v7
        with:
          name: replication
          if-no-files-found: error
          path: |
            figures/
            results/*.csv
            results/report.html
      - run: python3 run.py snakemake --cores all check_results
      - run: python3 run.py sphinx-build --fail-on-warning docs site
      - run: cp results/report.html site/
      - uses: actions/upload-pages-artifact@v5
        with:
          path: site

  # The example paper, from the committed tables.
  paper:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
          cache: pip
      - run: |
          sudo apt-get update
          sudo apt-get install --yes --no-install-recommends texlive-pictures
      - run: python3 run.py snakemake --cores all redraw --configfile examples/paper/figures.yaml
      # The second pass settles the references.
      - run: |
          pdflatex -halt-on-error -output-directory results examples/paper/paper.tex
          pdflatex -halt-on-error -output-directory results examples/paper/paper.tex
      - uses: actions/upload-artifact@v7
        with:
          name: paper
          if-no-files-found: error
          path: |
            results/paper.pdf
            results/redrawn/

  # The repository's Pages setting must have GitHub Actions as its source.
  publish:
    if: github.ref == 'refs/heads/main'
    needs: [checks, figures]
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.pages.outputs.page_url }}
    steps:
      - id: pages
        uses: actions/deploy-pages@v5
