from foldwise.files import write_atomically
from foldwise.replication import gallery
from foldwise.simulation import steps

steps.log_to(snakemake.log[0])
page = gallery.page(snakemake.params.figures, snakemake.wildcards.folder, snakemake.params.formats)
write_atomically(snakemake.output[0], page.encode())
