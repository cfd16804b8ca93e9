from importlib import import_module

from foldwise.files import write_atomically
from foldwise.simulation import drawing, steps
from foldwise.simulation.config import Figures
from foldwise.simulation.study import FIGURES
from foldwise.simulation.tables import read_tables, write_table

steps.log_to(snakemake.log[0])
name, params, output = snakemake.wildcards.figure, snakemake.params, snakemake.output
module, style = params.code["module"], Figures(**params.style)
import_module(module)
if committed := snakemake.input.get("committed"):
    table = read_tables([committed])
else:
    table = steps.compute(FIGURES, module, name, snakemake.input)
write_table(output.table, table, drawing.FIGURE_DIGITS)

files = drawing.figure_files(name, FIGURES[name], read_tables([output.table]), style)
for path, suffix in zip(output.images, style.formats, strict=True):
    write_atomically(path, files[suffix])
write_atomically(output.preview, files["png"])
write_atomically(output.caption, files["txt"])
write_atomically(output.latex, params.stamp.encode() + files["caption.tex"])
