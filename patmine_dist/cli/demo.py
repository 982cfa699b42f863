"""`patmine demo`"""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from patmine_dist.cli.itemsets import itemsets
from patmine_dist.cli.options import RunFlags, given, with_groups
from patmine_dist.errors import InputError


@with_groups
def demo(
    running: RunFlags,
    folder: Annotated[
        Path | None, typer.Argument(metavar="[FOLDER]", help="Keep the shop's line items in this folder.")
    ] = None,
    baskets: Annotated[int, typer.Option(min=1, metavar="N", help="Baskets in all.")] = 20_000,
    days: Annotated[int, typer.Option(min=1, max=36_500, metavar="N", help="Days of sales.")] = 28,
    stores: Annotated[int, typer.Option(min=1, max=100_000, metavar="N", help="Stores in the chain.")] = 5,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="The same seed gives the same shop.")] = 0,
    min_support: Annotated[str, typer.Option(metavar="F", help="Least share of the baskets.")] = "0.01",
) -> None:
    """Invent a shop, write its sales as partitioned Parquet, and mine them."""
    from patmine_dist.cli.progress_display import showing_progress
    from patmine_dist.formats.listing import is_url, is_within
    from patmine_dist.formats.output import Output
    from patmine_dist.formats.staging import staged
    from patmine_dist.patterns.options import ItemsetOptions
    from patmine_dist.retail.synthetic_shop import SyntheticShop

    # Refuse bad options before a large shop is generated.
    ItemsetOptions(min_support=min_support)
    if is_url(str(folder)):
        raise InputError("The shop's folder must be a local path.")
    if (out := running.out) is not None:
        if folder and (is_within(out, str(folder)) or is_within(str(folder), out)):
            raise InputError(f"The output {out} overlaps the shop's folder {folder}.")
        Output(out, running.overwrite).check_free()

    with TemporaryDirectory(prefix="patmine-demo-") as scratch:
        lines = (folder or Path(scratch, "synthetic-shop")).resolve()
        with showing_progress(), staged(lines, running.overwrite) as draft:
            SyntheticShop(baskets, days, stores, seed).write(draft)
        itemsets(
            location=str(lines),
            min_support=min_support,
            min_len=2,
            basket_col=["basket_id"],
            item_col="product",
            where="quantity > 0",
            **given(running),
        )
