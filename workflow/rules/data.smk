"""What the experiments need before they start."""

from foldwise.replication.studies.distributions import write_samples
from foldwise.simulation.datasets import real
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
    localrule: True
    params:
        source=CONFIG.titanic.model_dump_json(),
    run:
        real.get_titanic(CONFIG.titanic, SNAPSHOT, output[0])


rule synthetic:
    """Generate a sample of each synthetic distribution."""
    output:
        samples=expand("results/data/{dataset}.csv", dataset=SYNTHETIC),
        overview="results/distributions.csv",
    localrule: True
    params:
        datasets=SYNTHETIC,
        rows=CONFIG.synthetic.rows,
        seed=CONFIG.seed,
        code=fingerprint(write_samples.__module__, "foldwise.simulation.datasets.synthetic", *OWN_MODULES),
    run:
        sources = {name: jobs.build_distribution(CONFIG.datasets[name], TITANIC) for name in SYNTHETIC}
        write_samples(sources, params.rows, params.seed, output.samples, output.overview)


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
    # As for the experiments, the paths are resources, so that a copy of the folder reruns nothing.
    shell:
        "{resources.python:q} {resources.script:q} {wildcards.kind} > {log:q} 2>&1"
