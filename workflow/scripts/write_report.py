from foldwise.files import write_atomically
from foldwise.replication.report import ReportSection, page
from foldwise.simulation import steps

steps.log_to(snakemake.log[0])
sections = [ReportSection(**files) for files in snakemake.params.sections]
text = page(sections, snakemake.params.config, list(snakemake.params.data))
write_atomically(snakemake.output[0], text.encode())
