from foldwise.simulation import steps
from foldwise.simulation.study import FIGURES
from foldwise.simulation.tables import write_table

steps.log_to(snakemake.log[0])
module, output = snakemake.params.code["module"], snakemake.output
table = steps.compute(FIGURES, module, snakemake.wildcards.figure, snakemake.input)
write_table(output.table, table, steps.FIGURE_DIGITS)
images = [*output.images, output.preview]
steps.draw(module, output.table, snakemake.params.style, images, output.caption)
