"""What the experiments need before they start.

As for the experiments, `titanic` and `compile_engine` are shell commands whose paths are resources,
so that a copy of the folder reruns neither.
"""

from foldwise.simulation.datasets.synthetic import KINDS

SYNTHETIC = {
    name: entry.model_dump()
    for name, entry in CONFIG.datasets.items()
    if entry.kind in KINDS or ":" in entry.kind
}
OWN_MODULES = [entry["kind"].partition(":")[0] for entry in SYNTHETIC.values() if ":" in entry["kind"]]


rule titanic:
    """Get the Titanic data, from the snapshot or by download, and verify its checksum."""
    output:
        TITANIC,
    log:
        "logs/titanic.log",
    localrule: True
    resources:
        mem_mb=500,
        runtime=5,
        python=sys.executable,
        script=str(ROOT / "workflow/scripts/get_titanic.py"),
    params:
        source=lambda wildcards: CONFIG.titanic.model_dump_json(),
    shell:
        "{resources.python:q} {resources.script:q} {params.source:q} {output:q} > {log:q} 2>&1"


rule synthetic:
    """Generate a sample of each synthetic distribution."""
    output:
        samples=expand("results/data/{dataset}.csv", dataset=SYNTHETIC),
        overview="results/distributions.csv",
    log:
        "logs/synthetic.log",
    resources:
        mem_mb=2000,
        runtime=10,
    params:
        datasets=SYNTHETIC,
        rows=CONFIG.synthetic.rows,
        seed=CONFIG.seed,
        code=fingerprint("foldwise.simulation.steps", "foldwise.simulation.datasets.synthetic", *OWN_MODULES),
        folders=CONFIG.module_folders,
    script:
        "../scripts/write_samples.py"


rule compile_engine:
    """Compile an engine once, so that parallel jobs find it in the cache."""
    output:
        touch("results/.compiled-{kind}"),
    log:
        "logs/compile_{kind}.log",
    resources:
        mem_mb=2000,
        runtime=10,
        python=sys.executable,
        script=str(ROOT / "workflow/scripts/compile_engine.py"),
    shell:
        "{resources.python:q} {resources.script:q} {wildcards.kind} > {log:q} 2>&1"
