"""Groups of options that commands share. A command takes a group as one parameter, under `@with_groups`."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from functools import wraps
from typing import TYPE_CHECKING, Annotated, Any

import typer

from patmine_dist.errors import InputError
from patmine_dist.formats.readers import FORMATS

if TYPE_CHECKING:
    from patmine_dist.formats.scan import Scan


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of each dataclass parameter as options, and gather them again for the call."""
    own = inspect.signature(command).parameters
    groups: dict[str, Any] = {
        name: own[name].annotation for name in own if is_dataclass(own[name].annotation)
    }
    fields = {name: inspect.signature(group).parameters for name, group in groups.items()}

    @wraps(command)
    def flat(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(**{field: values[field] for field in fields[name] if field in values})
        command(**{name: values[name] for name in own})

    spread = {  # groups may share an option
        parameter.name: parameter.replace(kind=parameter.KEYWORD_ONLY)
        for name in own
        for parameter in (fields[name].values() if name in groups else [own[name]])
    }.values()
    flat.__signature__ = inspect.Signature(list(spread))  # type: ignore[attr-defined]
    flat.__annotations__ = {parameter.name: parameter.annotation for parameter in spread}
    return flat


def option(*flags: str, metavar: str | None = None, help: str, **settings: Any) -> Any:
    return typer.Option(*flags, metavar=metavar, help=help, show_default=False, **settings)


def given(*groups: Any, **keywords: Any) -> dict[str, Any]:
    """Keep the options that were typed, so that defaults live only in the Python calls."""
    values = {name: value for group in groups for name, value in vars(group).items()} | keywords
    return {name: value for name, value in values.items() if value is not None and value is not False}


@dataclass(frozen=True, kw_only=True)
class InputFlags:
    location: Annotated[
        str,
        typer.Argument(
            metavar="INPUT", help="A file, folder, quoted glob or URL; or a table (see --format)."
        ),
    ]
    format: Annotated[
        str | None,
        option(metavar="NAME", help=f"{', '.join(FORMATS)}. Default: by extension."),
    ] = None
    where: Annotated[
        str | None, option(metavar="SQL", help="Keep rows that meet this predicate; prunes partitions.")
    ] = None
    layout: Annotated[
        str | None, option(metavar="NAME", help="one-hot, or attributes for column=value items.")
    ] = None
    ignore_col: Annotated[
        list[str] | None, option(metavar="COL", help="Makes no items in a --layout. Repeatable.")
    ] = None
    encoding: Annotated[
        str | None, option(metavar="NAME", help="Of text, such as cp1252. Default: utf-8.")
    ] = None
    delimiter: Annotated[
        str | None, option(metavar="MARK", help="Between fields: a mark, tab or space. Default: found.")
    ] = None
    item_separator: Annotated[
        str | None, option(metavar="MARK", help="Between the items in a cell of --items-col.")
    ] = None
    header_line: Annotated[
        int | None, option(metavar="N", help="The line of the column names. Default: found.")
    ] = None
    total_row: Annotated[
        str | None, option(metavar="skip|keep", help="For a last row that looks like totals.")
    ] = None
    sheet: Annotated[str | None, option(metavar="NAME", help="The sheet of a workbook that has several.")] = (
        None
    )
    decimal: Annotated[
        str | None, option(metavar="MARK", help="The decimal mark, where 1.234 is ambiguous.")
    ] = None
    date_order: Annotated[
        str | None, option(metavar="dmy|mdy|ymd", help="Where 01/02/2025 is ambiguous.")
    ] = None
    time_zone: Annotated[
        str | None, option(metavar="NAME", help="Gives an instant its day. Default: UTC.")
    ] = None

    def source(self, baskets: "BasketFlags | None" = None) -> "Scan":
        from patmine_dist.formats.scan import Scan

        if baskets and self.layout and (baskets.item_col or baskets.items_col):
            raise InputError("--layout makes the items, so it cannot be used with --item-col or --items-col.")
        return Scan(**given(self))


@dataclass(frozen=True, kw_only=True)
class BasketFlags:
    items_col: Annotated[
        str | None, option(metavar="COL", help="Array column, one row per basket. Default: items.")
    ] = None
    basket_col: Annotated[
        list[str] | None, option(metavar="COL", help="Names the basket of a line item. Repeatable.")
    ] = None
    item_col: Annotated[str | None, option(metavar="COL", help="The item of a line item.")] = None
    id_col: Annotated[
        str | None, option(metavar="COL", help="Names each basket, with one row per basket.")
    ] = None
    weight_col: Annotated[str | None, option(metavar="COL", help="How many times each basket counts.")] = None
    group_by: Annotated[
        list[str] | None, option(metavar="COL", help="Mine each group apart. Repeatable.")
    ] = None


@dataclass(frozen=True, kw_only=True)
class LimitFlags:
    min_support: Annotated[
        str | None, option(metavar="F", help="Least share of the records, such as 0.01.")
    ] = None
    min_count: Annotated[int | None, option(metavar="N", help="Least number of records.")] = None
    top_k: Annotated[
        int | None, option(metavar="K", help="Keep the K most frequent; needs no threshold.")
    ] = None
    min_len: Annotated[int | None, option(metavar="N", help="Least size of a pattern.")] = None
    max_len: Annotated[int | None, option(metavar="N", help="Greatest size of a pattern.")] = None
    max_patterns: Annotated[
        int | None, option(metavar="N", help="Fail past this many results. Default: 10^9.")
    ] = None


@dataclass(frozen=True, kw_only=True)
class ItemsetFlags:
    kind: Annotated[
        str | None, option(metavar="NAME", help="all (default), closed, maximal or generators.")
    ] = None
    require: Annotated[
        list[str] | None, option(metavar="ITEM", help="Keep itemsets that hold this item. Repeatable.")
    ] = None
    exclude: Annotated[list[str] | None, option(metavar="ITEM", help="Leave this item out. Repeatable.")] = (
        None
    )
    algorithm: Annotated[
        str | None, option(metavar="NAME", help="auto (default), apriori, fpgrowth, eclat, lcm or sql.")
    ] = None


@dataclass(frozen=True, kw_only=True)
class RecordFlags:
    kind: Annotated[str | None, option(metavar="NAME", help="all (default), closed or maximal.")] = None
    group_by: Annotated[
        list[str] | None, option(metavar="COL", help="Mine each group apart. Repeatable.")
    ] = None
    weight_col: Annotated[str | None, option(metavar="COL", help="How many times each record counts.")] = None
    with_ids: Annotated[bool, option("--with-ids", help="List the records that hold each pattern.")] = False
    id_col: Annotated[str | None, option(metavar="COL", help="Names each record, for --with-ids.")] = None


Plot = Annotated[
    str | None, option(metavar="FILE", help="Draw the top patterns in a .png, .svg or .pdf file.")
]
CountOnly = Annotated[bool, option("--count-only", help="Count the patterns of each size.")]


@dataclass(frozen=True, kw_only=True)
class RunFlags:
    out: Annotated[
        str | None,
        option("--output", "-o", metavar="OUT", help="A Parquet folder or a .csv file. Default: print."),
    ] = None
    overwrite: Annotated[bool, option("--overwrite", help="Replace OUT, if patmine wrote it.")] = False
    show: Annotated[int | None, option(metavar="N", min=1, help="Rows to print without -o. Default: 20.")] = (
        None
    )
    master: Annotated[
        str | None, option(metavar="URL", help="Run on Spark: local[4], spark://..., yarn or sc://...")
    ] = None
