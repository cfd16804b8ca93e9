"""The report, and the commands that compare results with the docs."""

import foldwise

TEMPLATES = [
    path
    for pattern in ("display/base.html", "replication/*.html", "replication/studies/**/*.md")
    for path in Path(foldwise.__file__).parent.glob(pattern)
]


rule report:
    """Write the report, one page with every finding, figure and verdict."""
    input:
        files_of(PAPER_TABLES),
        findings_of(REPLICATION),
        expand("results/previews/{folder}/{figure}.png", folder=FIGURE_FOLDER, figure=GALLERY),
        figure_files(GALLERY),
        lambda wildcards: [path for path in report_data(wildcards) if path == TITANIC],
    output:
        "results/report.html",
    log:
        "logs/report.log",
    resources:
        mem_mb=2000,
        runtime=10,
    params:
        sections=report_sections,
        config=lambda wildcards: config,
        data=report_data,
        code=fingerprint("foldwise.replication.report"),
        templates=sorted(map(checksum, TEMPLATES)),
    script:
        "../scripts/write_report.py"


rule report_findings:
    """State a study's findings, which the report and the docs quote."""
    input:
        unpack(lambda wildcards: inputs_of(FINDINGS[wildcards.study])),
    output:
        "results/findings/{study}.json",
    wildcard_constraints:
        study=one_of(REPLICATION),
    log:
        "logs/findings/{study}.log",
    resources:
        mem_mb=2000,
        runtime=10,
    params:
        code=lambda wildcards: code_of(FINDINGS[wildcards.study]),
    script:
        "../scripts/state_findings.py"


rule check_results:
    """Say whether this run's headline results match the committed ones, and name what moved."""
    input:
        findings_of(REPLICATION),
    log:
        "logs/check_results.log",
    localrule: True
    resources:
        mem_mb=500,
        runtime=10,
    params:
        root=str(ROOT),
    script:
        "../scripts/check_results.py"


if IS_DEFAULT:

    rule update_docs:
        """Rewrite the results that the README and the docs quote."""
        input:
            findings_of(REPLICATION),
        log:
            "logs/update_docs.log",
        localrule: True
        resources:
            mem_mb=500,
            runtime=10,
        params:
            root=str(ROOT),
        script:
            "../scripts/update_docs.py"
