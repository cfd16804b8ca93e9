"""The report, and the commands that compare results with the docs."""

import foldwise
from foldwise.replication.report import write_report

TEMPLATES = [
    path
    for pattern in ("display/base.html", "replication/*.html", "replication/studies/**/*.md")
    for path in Path(foldwise.__file__).parent.glob(pattern)
]


rule report:
    """Write the report, one page with every finding, figure and verdict."""
    input:
        files_of(PAPER_TABLES),
        figure_files(GALLERY),
        findings=findings_of(REPLICATION),
        previews=expand("results/previews/{folder}/{figure}.png", folder=FIGURE_FOLDER, figure=GALLERY),
    output:
        "results/report.html",
    localrule: True
    params:
        tables={name: tables_of_study(name) for name in REPLICATION},
        config=lambda wildcards: config,
        data=report_data,
        code=fingerprint(write_report.__module__),
        templates=sorted(map(checksum, TEMPLATES)),
    run:
        write_report(output[0], input.findings, input.previews, FIGURE_FOLDER, params.tables, config, params.data)


rule report_findings:
    """State a study's findings, which the report and the docs quote."""
    input:
        unpack(lambda wildcards: inputs_of(FINDINGS[wildcards.study])),
    output:
        "results/findings/{study}.json",
    wildcard_constraints:
        study=one_of(REPLICATION),
    localrule: True
    params:
        code=lambda wildcards: fingerprint(FINDINGS[wildcards.study].module),
    run:
        write_atomically(output[0], FINDINGS[wildcards.study].from_files(input).to_json())


rule check_results:
    """Say whether this run's headline results match the committed ones, and name what moved."""
    input:
        findings_of(REPLICATION),
    localrule: True
    run:
        print(quotes.check_results(input, ROOT))


if IS_DEFAULT:

    rule update_docs:
        """Rewrite the results that the README and the docs quote."""
        input:
            findings_of(REPLICATION),
        localrule: True
        run:
            quotes.update_docs(input, ROOT)
