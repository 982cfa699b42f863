"""Pack work units into tasks of even cost and bounded size."""

import heapq
import math
from typing import Any

import numpy as np

from patmine_dist.engine.runner import Runner
from patmine_dist.engine.tuning import current_tuning
from patmine_dist.kernels.structs import Int64s

_BUNDLES_PER_TASK = 16
_SMALLER_WHEN_IDLE = 4
_SECONDS_PER_INDEXED_ITEM = 1.5e-8


def task_count(runner: Runner, seconds: float, shares_database: bool, shared_items: int = 0) -> int:
    """More tasks forgive wrong estimates, but each has a price, and a projection of its own.

    On a cluster, each task indexes the `shared_items` again.
    """
    if runner.is_local and runner.parallelism == 1 and current_tuning().task_cost == 1:
        return 1
    most = max(16, 8 * runner.parallelism) if shares_database else max(8, 4 * runner.parallelism)
    price = runner.task_seconds * (1 if shares_database else 8)
    price += 0 if runner.is_local else 8 * shared_items * _SECONDS_PER_INDEXED_ITEM
    worth_it = seconds / (price * current_tuning().task_cost)
    wanted = math.ceil(min(max(worth_it, 1), most))
    if (
        wanted < runner.parallelism
    ):  # Idle cores are worth smaller tasks, but not a copy of the data for each.
        return min(runner.parallelism, _SMALLER_WHEN_IDLE * wanted)
    return math.ceil(wanted / runner.parallelism) * runner.parallelism


def pack_tasks(costs: Any, sizes: Any, count: int, most_size: float) -> list[Int64s]:
    """Deal units to `count` tasks, or to more if their sizes need it. The costliest task comes first.

    Light neighbours travel together, because they belong to one group and share baskets.
    """
    if not len(costs):
        return []
    count = max(count, math.ceil(1.2 * sizes.sum() / most_size))
    loads = np.maximum(costs / costs.sum(), sizes / sizes.sum()) * count * _BUNDLES_PER_TASK
    marks = np.floor(np.cumsum(loads) - loads)
    firsts = np.flatnonzero(np.append(True, np.diff(marks) > 0) | (loads >= 1))
    bundles = np.split(np.arange(len(costs)), firsts[1:])
    bundle_costs, bundle_sizes = np.add.reduceat(costs, firsts), np.add.reduceat(sizes, firsts)

    open_tasks: list[tuple[float, int, float]] = [(0.0, task, 0.0) for task in range(count)]
    members: list[list[Int64s]] = [[] for _ in range(count)]
    for bundle in np.argsort(-bundle_costs, kind="stable"):
        while open_tasks and open_tasks[0][2] and open_tasks[0][2] + bundle_sizes[bundle] > most_size:
            heapq.heappop(open_tasks)
        if not open_tasks:
            open_tasks.append((0.0, len(members), 0.0))
            members.append([])
        cost, task, size = open_tasks[0]
        heapq.heapreplace(open_tasks, (cost + bundle_costs[bundle], task, size + bundle_sizes[bundle]))
        members[task].append(bundles[bundle])
    tasks = [np.sort(np.concatenate(bundles)) for bundles in members if bundles]
    return sorted(tasks, key=lambda units: -costs[units].sum())
