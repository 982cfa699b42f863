"""Line items for the nightly job's tests."""

import datetime as dt

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from patmine_dist.retail.analysis import analyse
from patmine_dist.retail.config import parse_config

TODAY = dt.date(2025, 3, 31)


def lines_of(baskets, store="1", first_age=0, days=1):
    """One line for each item of each basket, with the baskets spread over some days."""
    rows = [(number, item) for number, basket in enumerate(baskets) for item in basket]
    return pa.table(
        {
            "store": [store] * len(rows),
            "receipt": [number for number, _ in rows],
            "item": [str(item) for _, item in rows],
            "day": [TODAY - dt.timedelta(first_age + number % days) for number, _ in rows],
        }
    )


def independent_baskets(rng, count, mean_size, item_count):
    """Sizes vary widely, popularity falls like Zipf's law, and no item knows of another."""
    sizes = np.minimum(1 + rng.negative_binomial(0.7, 0.7 / (mean_size - 0.3), count), item_count // 2)
    arrival = rng.exponential(size=(count, item_count)) * (np.arange(item_count) + 3)
    return [order[:size].tolist() for order, size in zip(np.argsort(arrival), sizes, strict=True)]


def analysed(spark, folder, lines, products=None, **sections):
    pq.write_table(lines, folder / "lines.parquet")
    settings = {
        "input": {
            "path": str(folder / "lines.parquet"),
            "basket": ["store", "receipt"],
            "item": "item",
            "date": "day",
            "store": "store",
        },
        "output": {"path": "unused"},
    }
    if products is not None:
        pq.write_table(products, folder / "products.parquet")
        settings["products"] = {
            "path": str(folder / "products.parquet"),
            "key": "item",
            "hierarchy": products.column_names[1:],
        }
    settings |= {name: settings.get(name, {}) | section for name, section in sections.items()}
    return {name: table.to_pandas() for name, table in analyse(spark, parse_config(settings), TODAY).items()}
