from pathlib import Path

from foldwise.simulation import steps
from foldwise.simulation.datasets import real

steps.log_to(snakemake.log[0])
source, destination = snakemake.params.source, snakemake.output[0]
if source["source"] == "snapshot":
    snapshot = Path(snakemake.scriptdir, "../../data/titanic.csv").resolve()
    real.copy(snapshot, source["sha256"], destination)
else:
    real.download(source["url"], source["sha256"], destination, source["timeout"])
