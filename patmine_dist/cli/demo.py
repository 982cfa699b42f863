"""`patmine demo`"""

import os
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from patmine_dist.cli.nightly import Master, publish
from patmine_dist.cli.options import option
from patmine_dist.errors import InputError

if TYPE_CHECKING:
    from patmine_dist.retail.synthetic_shop import SyntheticShop

_SETTINGS = """\
# Settings for a synthetic shop. Run: patmine nightly nightly.toml --as-of {last_day}

[input]
path = "lines"
basket = ["basket_id"]
item = "product"
date = "day"
quantity = "quantity"
revenue = "sales_value"
store = "store"
customer = "customer_id"

[products]
path = "products"
key = "product"
hierarchy = ["category", "department"]

[window]
days = {days}

[mining]
min_support = 0.001

[recommendations]
backtest_days = {held_out}

[output]
path = "affinity"
"""


def demo(
    folder: Annotated[
        str | None,
        typer.Argument(metavar="[FOLDER]", help="Where to put it all. Default: a temporary folder."),
    ] = None,
    baskets: Annotated[int, typer.Option(min=1, metavar="N", help="Baskets in all.")] = 60_000,
    days: Annotated[int, typer.Option(min=1, max=36_500, metavar="N", help="Days, in two windows.")] = 56,
    stores: Annotated[int, typer.Option(min=1, max=100_000, metavar="N", help="Stores in the chain.")] = 5,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="The same seed gives the same shop.")] = 0,
    data_only: Annotated[
        bool, option("--data-only", help="Only write the shop, which needs no Java.")
    ] = False,
    overwrite: Annotated[bool, option("--overwrite", help="Replace an earlier shop in FOLDER.")] = False,
    master: Master = None,
) -> None:
    """Invent a shop, run the nightly job on its sales, and print the report's path."""
    from patmine_dist.cli.printing import report
    from patmine_dist.engine.locations import is_url
    from patmine_dist.retail.report import PAGE
    from patmine_dist.retail.synthetic_shop import SyntheticShop

    if folder and is_url(folder):
        raise InputError("The shop's folder must be a local path.")
    home = Path(folder or tempfile.mkdtemp(prefix="patmine-demo-")).resolve()
    shop = SyntheticShop(baskets, days, stores, seed)
    settings = _write_shop(shop, home, overwrite)
    if data_only:
        print(home)
        return
    run = publish(settings, shop.last_day.isoformat(), master)
    report("Open this report in a browser:")
    print(os.path.join(run, PAGE))


def _write_shop(shop: "SyntheticShop", home: Path, overwrite: bool) -> Path:
    """Write the lines, the products and the settings, and give the path of the settings."""
    import pyarrow.parquet as pq

    from patmine_dist.cli.progress_display import showing_progress
    from patmine_dist.engine.staging import part_name, staged
    from patmine_dist.retail.synthetic_shop import PRODUCTS

    path, window = home / "nightly.toml", shop.days - shop.days // 2
    with (
        showing_progress(),
        staged(path, overwrite) as settings,
        staged(home / "products", overwrite) as products,
        staged(home / "lines", overwrite) as lines,
    ):
        shop.write(lines)
        products.mkdir()
        pq.write_table(PRODUCTS, products / part_name(0))
        settings.write_text(_SETTINGS.format(last_day=shop.last_day, days=window, held_out=window // 4))
    return path
