"""Draw the first table of docs/benchmarks.md as docs/images/ratios.png."""

from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter

DOCS = Path(__file__).parents[1] / "docs"

table = next(part for part in (DOCS / "benchmarks.md").read_text().split("\n\n") if part.startswith("|"))
rows = [[cell.strip() for cell in line.strip("|").split("|")] for line in table.splitlines()[:1:-1]]
names = [f"{job}, beside {peer}" for job, peer, *_ in rows]
means, worsts = ([float(row[column]) for row in rows] for column in (2, 3))

figure = Figure(figsize=(9, 0.32 * len(rows) + 1), layout="constrained")
axes = figure.subplots()
axes.barh(names, [mean - 1 for mean in means], left=1, color="#7aa6d2", label="Geometric mean")
axes.plot(worsts, names, "o", color="#1f3b57", markersize=4, label="Worst case")
axes.set(xscale="log", xlabel="The peer's time over patmine's")
axes.xaxis.set_major_formatter(FormatStrFormatter("%g"))
figure.legend(loc="outside upper right", ncols=2, frameon=False)
figure.savefig(DOCS / "images" / "ratios.png", dpi=100)
