"""Arguments and options that several commands share."""

from typing import Annotated, Any

import typer


def option(*flags: str, metavar: str | None = None, help: str, **settings: Any) -> Any:
    return typer.Option(*flags, metavar=metavar, help=help, show_default=False, **settings)


Input = Annotated[
    str,
    typer.Argument(metavar="INPUT", help="A file, folder, quoted glob or URL; or a table (see --format)."),
]
Format = Annotated[
    str | None,
    option(
        "--format", metavar="NAME", help="parquet, dat, or table for a catalog table. Default: by extension."
    ),
]
Where = Annotated[
    str | None, option(metavar="SQL", help="Keep rows that meet this predicate; prunes partitions.")
]

Out = Annotated[
    str | None,
    option(
        "--output", "-o", metavar="OUT", help="A Parquet folder or a .csv file. Default: print the top rows."
    ),
]
Overwrite = Annotated[bool, option("--overwrite", help="Replace OUT, if patmine wrote it.")]
Show = Annotated[int | None, option(metavar="N", min=1, help="Rows to print without -o. Default: 20.")]
Master = Annotated[
    str | None, option(metavar="URL", help="Run on Spark: local[4], spark://..., yarn or sc://...")
]

MinSupport = Annotated[str | None, option(metavar="F", help="Least share of the baskets, such as 0.01.")]
MinCount = Annotated[int | None, option(metavar="N", help="Least number of baskets.")]
TopK = Annotated[int | None, option(metavar="K", help="Keep the K most frequent; needs no threshold.")]
MinLen = Annotated[int | None, option(metavar="N", help="Least size of a pattern.")]
MaxLen = Annotated[int | None, option(metavar="N", help="Greatest size of a pattern.")]
MaxPatterns = Annotated[int | None, option(metavar="N", help="Fail past this many results. Default: 10^9.")]

ItemsCol = Annotated[
    str | None, option(metavar="COL", help="Array column, one row per basket. Default: items.")
]
BasketCol = Annotated[
    list[str] | None, option(metavar="COL", help="Names the basket of a line item. Repeatable.")
]
ItemCol = Annotated[str | None, option(metavar="COL", help="The item of a line item.")]
WeightCol = Annotated[str | None, option(metavar="COL", help="How many times each basket counts.")]
IdCol = Annotated[str | None, option(metavar="COL", help="Names each basket, with one row per basket.")]
GroupBy = Annotated[list[str] | None, option(metavar="COL", help="Mine each group apart. Repeatable.")]


def given(**keywords: Any) -> dict[str, Any]:
    """Keep the options that were typed, so that defaults live only in the Python calls."""
    return {name: value for name, value in keywords.items() if value is not None and value is not False}
