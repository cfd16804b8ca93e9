from pathlib import Path

from foldwise.files import write_atomically
from foldwise.replication import quotes
from foldwise.simulation import steps
from foldwise.simulation.findings import Findings
from foldwise.simulation.tables import read_tables

steps.log_to(snakemake.log[0])
if committed := snakemake.input.get("committed"):
    texts = [Path(path).read_text("utf-8") for path in committed]
else:
    verdicts = read_tables(snakemake.input.verdicts)
    macros = quotes.macros(Findings.read(*snakemake.input.findings).headlines)
    texts = [quotes.markdown(verdicts), quotes.latex(verdicts), snakemake.params.stamp + macros]
for path, text in zip(snakemake.output, texts, strict=True):
    write_atomically(path, text.encode())
