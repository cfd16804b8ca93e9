from pathlib import Path

from foldwise.replication import quotes
from foldwise.simulation import steps

steps.log_to(snakemake.log[0])
quotes.update_docs(snakemake.input, Path(snakemake.params.root))
