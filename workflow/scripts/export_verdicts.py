from foldwise.files import write_atomically
from foldwise.replication import quotes
from foldwise.simulation import steps
from foldwise.simulation.findings import Findings
from foldwise.simulation.tables import read_tables

steps.log_to(snakemake.log[0])
verdicts = read_tables(snakemake.input.verdicts)
write_atomically(snakemake.output.markdown, quotes.markdown(verdicts).encode())
write_atomically(snakemake.output.latex, quotes.latex(verdicts).encode())
headlines = Findings.read(*snakemake.input.findings).headlines
write_atomically(snakemake.output.macros, quotes.macros(headlines).encode())
