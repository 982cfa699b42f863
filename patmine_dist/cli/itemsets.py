"""`patmine itemsets`"""

import sys
from typing import Annotated, Any

from patmine_dist.cli import options
from patmine_dist.cli.options import given, option
from patmine_dist.errors import InputError


def itemsets(
    location: options.Input,
    out: options.Out = None,
    min_support: options.MinSupport = None,
    min_count: options.MinCount = None,
    top_k: options.TopK = None,
    min_len: options.MinLen = None,
    max_len: options.MaxLen = None,
    kind: Annotated[
        str | None, option(metavar="NAME", help="all (default), closed, maximal or generators.")
    ] = None,
    require: Annotated[
        list[str] | None, option(metavar="ITEM", help="Keep itemsets that hold this item. Repeatable.")
    ] = None,
    exclude: Annotated[
        list[str] | None, option(metavar="ITEM", help="Leave this item out. Repeatable.")
    ] = None,
    count_only: Annotated[bool, option("--count-only", help="Count the itemsets of each size.")] = False,
    with_baskets: Annotated[bool, option("--with-baskets", help="List the baskets of each itemset.")] = False,
    items_col: options.ItemsCol = None,
    basket_col: options.BasketCol = None,
    item_col: options.ItemCol = None,
    id_col: options.IdCol = None,
    weight_col: options.WeightCol = None,
    group_by: options.GroupBy = None,
    where: options.Where = None,
    input_format: options.Format = None,
    algorithm: Annotated[
        str | None, option(metavar="NAME", help="auto (default), apriori, fpgrowth, eclat, lcm or sql.")
    ] = None,
    max_patterns: options.MaxPatterns = None,
    master: options.Master = None,
    show: options.Show = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Find the sets of items that many baskets share."""
    from patmine_dist.cli.job import DEFAULT_ROWS, Job
    from patmine_dist.formats.source import Source
    from patmine_dist.patterns.options import ItemsetOptions

    if count_only and with_baskets:
        raise InputError("--count-only lists no itemsets, so it cannot be used with --with-baskets.")
    source = Source(location, input_format, where)
    if with_baskets and id_col is None and source.has_line_numbers:
        id_col = "line"
    keywords = given(
        min_support=min_support,
        min_count=min_count,
        top_k=top_k,
        min_len=min_len,
        max_len=max_len,
        kind=kind,
        require=require,
        exclude=exclude,
        with_baskets=with_baskets,
        items_col=items_col,
        basket_col=basket_col,
        item_col=item_col,
        id_col=id_col,
        weight_col=weight_col,
        group_by=group_by,
        algorithm=algorithm,
        max_patterns=None if count_only else max_patterns,
    )
    columns = ItemsetOptions(**keywords).columns
    job = Job(source, columns, out, overwrite, master, needs_spark=algorithm == "sql")

    def mine(data: Any) -> Any:
        from patmine_dist.patterns.itemsets import count_itemsets, stream_itemsets

        return (count_itemsets if count_only else stream_itemsets)(data, **keywords)

    groups = group_by or []
    if count_only:
        job.run(mine, show or sys.maxsize, ranked_by=None, then_by=[*groups, "size"])
    else:
        job.run(mine, show or top_k or DEFAULT_ROWS, ranked_by="freq", then_by=[*groups, "items"])
