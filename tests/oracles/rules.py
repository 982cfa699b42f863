"""Rules and recommendations straight from their definitions."""

from fractions import Fraction
from itertools import combinations

from tests.oracles.itemsets import count_all, itemsets


def rules(
    baskets,
    min_count=1,
    *,
    min_confidence=0,
    min_lift=0,
    max_consequent_len=1,
    drop_redundant=False,
    allow_antecedent=None,
    allow_consequent=None,
    require_antecedent=(),
    require_consequent=(),
    top_k=None,
    rank_by="freq",
    **of_itemsets,
):
    """A dict from `(antecedent, consequent)` to the four counts."""
    counts, found = count_all(baskets), {}
    for items, freq in itemsets(baskets, min_count, **of_itemsets).items():
        for length in range(1, min(max_consequent_len or len(items), len(items) - 1) + 1):
            for right in combinations(items, length):
                left = tuple(item for item in items if item not in right)
                sides = (
                    (left, require_antecedent, allow_antecedent),
                    (right, require_consequent, allow_consequent),
                )
                if (
                    all(
                        set(must) <= set(side) <= {*must, *(side if may is None else may)}
                        for side, must, may in sides
                    )
                    and Fraction(freq, counts[left]) >= Fraction(str(min_confidence))
                    and Fraction(freq * counts[()], counts[left] * counts[right]) >= Fraction(str(min_lift))
                ):
                    found[left, right] = freq, counts[left], counts[right], counts[()]

    def is_redundant(left, right):
        smaller = (
            found.get((subset, right)) for size in range(1, len(left)) for subset in combinations(left, size)
        )
        return any(other and Fraction(*other[:2]) >= Fraction(*found[left, right][:2]) for other in smaller)

    def rank(rule):
        (left, right), (freq, left_count, _, _) = rule
        return (
            -(Fraction(freq, left_count) if rank_by == "confidence" else freq),
            -freq,
            len(left),
            left,
            len(right),
            right,
        )

    return dict(
        sorted((rule for rule in found.items() if not (drop_redundant and is_redundant(*rule[0]))), key=rank)[
            :top_k
        ]
    )


def recommendations(basket, rules, top_k):
    """`(item, confidence, antecedent)`, best first."""
    fired = sorted(
        (-freq / left_count, -freq, item, len(left), left)
        for (left, right), (freq, left_count, *_) in rules.items()
        for item in right
        if set(left) <= set(basket or ()) and item not in basket
    )
    best = {}
    for score, _, item, _, left in fired:
        best.setdefault(item, (item, -score, left))
    return list(best.values())[:top_k]
