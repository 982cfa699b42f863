"""Rules and predictions, beside MLlib, pyfim and rusket."""

from functools import partial
from typing import Any

import fim
import pyarrow.compute as pc
import rusket
import workloads
from in_process import one_hot
from measuring import Table, check_equal, timed
from on_spark import CORES, JOURNEY, add_beside_mllib, as_parquet, fingerprint, mllib_model, write
from pyspark.ml import fpm

from patmine_dist import association_rules
from patmine_dist.ml import FPGrowth

_RULE = "list_sort(antecedent), consequent, confidence"
_CONFIDENCE = 0.5
_RUSKET_LENGTH = 4


def _our_model(data: Any, count: int, total: int, **settings: Any) -> Any:
    return FPGrowth(minSupport=(count - 0.5) / total, numPartitions=CORES, **settings).fit(data)


def _write_rules(fit: Any, data: Any, count: int, total: int) -> str:
    return write(fit(data, count, total, minConfidence=_CONFIDENCE).associationRules)


def beside_mllib(table: Table) -> None:
    """`fit`, and then `associationRules` written to Parquet, in a warm session."""
    for name, count in JOURNEY:
        if table.wants(case := f"{name} at {count}"):
            data, total = as_parquet(workloads.baskets(name)), len(workloads.baskets(name))
            for fit in (_our_model, mllib_model, _our_model, _our_model) if total < 10**6 else (_our_model,):
                _write_rules(fit, data, total // 50, total)
            ours, theirs = (
                partial(_write_rules, fit, data, count, total) for fit in (_our_model, mllib_model)
            )
            add_beside_mllib(table, case, "all cases", ours, theirs, _RULE)


def transform(table: Table) -> None:
    """Predictions for an eighth of the baskets, written to Parquet.

    MLlib loads the model that patmine fitted.
    """
    baskets = workloads.baskets("types")
    data, model = (
        as_parquet(baskets[: len(baskets) // 8]),
        _our_model(as_parquet(baskets), 100, len(baskets), minConfidence=0.24),
    )
    model.write().overwrite().save(folder := write(data.limit(0)))
    times, answers = {}, {}
    for name, own in {"MLlib": fpm.FPGrowthModel.load(folder), "patmine": model}.items():
        write(own.transform(data.sample(0.05, seed=0)))  # on both cores, so that each worker is warm
        times[name], result = timed(lambda own=own: write(own.transform(data)))
        answers[name] = fingerprint(result, "items, list_sort(prediction)")
    check_equal("transform", *answers.values())
    table.add(
        "types at 100", {"Rules": model.associationRules.count(), **times}, times["MLlib"] / times["patmine"]
    )


def _rusket_rules(matrix: Any, count: int, confidence: float) -> Any:
    itemsets = rusket.fpgrowth(matrix, min_support=(count - 0.5) / matrix.shape[0], max_len=_RUSKET_LENGTH)
    return rusket.association_rules(itemsets, matrix.shape[0], metric="confidence", min_threshold=confidence)


def in_process(table: Table) -> None:
    """From baskets to rules, with all of patmine's measures, on the rules that each peer offers.

    pyfim has one-item consequents. rusket has any, which need a limit on length to stay few.
    """
    confidence = 0.600001  # no rule lies on it, where the peers' rounding would decide
    for name, count in [("retail", 8), ("T10I4D100K", 30), ("chess", 2000), ("products", 15), ("types", 60)]:
        if not table.wants(case := f"{name} at {count}"):
            continue
        data = workloads.baskets(name)
        association_rules(data, min_support=0.9 if name == "chess" else 0.005, max_consequent_len=2)
        mine = partial(association_rules, data, min_count=count, min_confidence=confidence)
        ours, rules = timed(mine)
        settings = {
            "target": "r",
            "supp": -count,
            "conf": 100 * confidence,
            "zmin": 2,
            "report": "aC",
            "mode": "o",
        }
        pyfim, theirs = timed(partial(fim.fpgrowth, data["items"].to_pylist(), **settings))
        check_equal(
            case, (len(rules), pc.sum(rules["freq"]).as_py()), (len(theirs), sum(rule[2] for rule in theirs))
        )
        table.add(
            f"{case}, pyfim", {"Rules": len(rules), "Peer": pyfim, "patmine": ours}, pyfim / ours, "pyfim"
        )

        ours, rules = timed(partial(mine, max_consequent_len=None, max_len=_RUSKET_LENGTH))
        seconds, theirs = timed(partial(_rusket_rules, one_hot(data), count, confidence))
        check_equal(case, len(rules), len(theirs))
        table.add(
            f"{case}, rusket",
            {"Rules": len(rules), "Peer": seconds, "patmine": ours},
            seconds / ours,
            "rusket",
        )
