"""A seeded, invented shop, written as line items in one Parquet partition per day."""

from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from patmine_dist.engine.staging import part_name
from patmine_dist.progress import current_watcher

FIRST_DAY = date(2025, 1, 1)
CATALOGUE = {
    "Fresh": {
        "Fruit": ["apples", "bananas", "grapes", "lemons", "limes", "strawberries"],
        "Vegetables": ["avocados", "carrots", "lettuce", "onions", "potatoes", "tomatoes"],
        "Dairy": ["butter", "cream", "eggs", "milk", "parmesan", "yoghurt"],
        "Meat": ["bacon", "burgers", "chicken", "ham", "mince", "sausages"],
    },
    "Pantry": {
        "Bakery": ["bagels", "bread", "buns", "croissants", "muffins", "wraps"],
        "Staples": ["cereal", "flour", "pasta", "rice", "spaghetti", "sugar"],
        "Sauces": ["jam", "ketchup", "mustard", "pesto", "salsa", "tomato sauce"],
        "Snacks": ["biscuits", "chocolate", "crackers", "peanuts", "popcorn", "tortilla chips"],
    },
    "Drinks": {
        "Hot drinks": ["cocoa", "coffee", "green tea", "tea"],
        "Cold drinks": ["beer", "cola", "gin", "orange juice", "tonic", "water"],
    },
    "Home": {
        "Cleaning": ["bin bags", "detergent", "soap", "sponges"],
        "Baby": ["baby food", "baby wipes", "nappies"],
    },
}
# Products that are bought together, and the share of baskets that set out to buy them.
AFFINITIES = {
    ("spaghetti", "tomato sauce", "parmesan"): 0.06,
    ("tortilla chips", "salsa"): 0.05,
    ("burgers", "buns", "ketchup"): 0.04,
    ("gin", "tonic", "limes"): 0.03,
    ("nappies", "baby wipes"): 0.03,
    ("gin", "peanuts"): 0.012,
    ("bacon", "eggs", "sausages"): 0.03,
    ("cereal", "milk"): 0.04,
    ("bread", "butter", "jam"): 0.025,
}
# Most shoppers who would buy both of these choose one.
SUBSTITUTES = [("coffee", "tea"), ("pasta", "rice"), ("gin", "beer")]
# Some customers buy the first for some days, and then the second for as many, every few weeks.
BOUGHT_NEXT = ("detergent", "sponges")
_WITH_HABIT, _PHASE_DAYS, _CYCLE_DAYS = 0.08, 4, 12
# What changes halfway through the days.
LATE_AFFINITIES = {("strawberries", "cream"): 0.03}
LAUNCHED, DISCONTINUED = "pesto", "cocoa"
_GOLDEN_RATIO = (1 + 5**0.5) / 2
_CHOOSES_ONE = 0.8
_FOLLOW_THROUGH = 0.9
_RETURN_RATE = 0.01
_CASUAL_ITEMS = 4
_BASKETS_PER_CUSTOMER = 8
_BASKETS_PER_FILE = 100_000

PRODUCTS = pa.Table.from_pylist(
    [
        {"product": product, "category": category, "department": department}
        for department, categories in CATALOGUE.items()
        for category, products in categories.items()
        for product in products
    ]
)
_PLACE = {product: place for place, product in enumerate(PRODUCTS["product"].to_pylist())}


@dataclass(frozen=True)
class SyntheticShop:
    baskets: int = 20_000
    days: int = 28
    stores: int = 5
    seed: int = 0

    @property
    def last_day(self) -> date:
        return FIRST_DAY + timedelta(self.days - 1)

    def write(self, folder: Path) -> None:
        """Write `day=.../part-....parquet` files, holding one of them in memory at a time."""
        watcher = current_watcher()
        watcher.begin(f"Generating {self.baskets:,} synthetic baskets")
        for day in range(self.days):
            start, stop = (self.baskets * edge // self.days for edge in (day, day + 1))
            partition = folder / f"day={FIRST_DAY + timedelta(day)}"
            for number, first in enumerate(range(start, stop, _BASKETS_PER_FILE)):
                count = min(_BASKETS_PER_FILE, stop - first)
                partition.mkdir(parents=True, exist_ok=True)
                lines = self._lines(first, count, day)
                pq.write_table(lines, partition / part_name(number))
                watcher.advance(first + count, self.baskets)

    def _lines(self, first_basket: int, count: int, day: int) -> pa.Table:
        shelf = np.random.default_rng([self.seed, 0])
        popularity = 1 / (shelf.permutation(len(PRODUCTS)) + 5)
        cents = shelf.integers(5, 90, len(PRODUCTS)) * 10 - 1

        random = np.random.default_rng([self.seed, 1, first_basket])
        bought = _purchases(random, count, popularity / popularity.sum(), is_late=day >= self.days // 2)
        customers = random.integers(0, self.baskets // _BASKETS_PER_CUSTOMER + 1, count)
        _add_habits(bought, customers, day)
        basket, product = np.nonzero(bought)
        quantity = random.geometric(0.7, len(basket))
        # A return is a second line on the same receipt, which cancels the first.
        returned = np.flatnonzero(random.random(len(basket)) < _RETURN_RATE)
        line = np.sort(np.concatenate([np.arange(len(basket)), returned]))
        sign = np.where(np.diff(line, prepend=-1) == 0, -1, 1)
        basket, product, quantity = basket[line], product[line], quantity[line] * sign

        customer = customers[basket]
        store_names = pa.array([f"Demo store {number + 1}" for number in range(self.stores)])
        return pa.table(
            {
                "basket_id": first_basket + basket + 1,
                "store": store_names.take(customer % self.stores),
                "customer_id": customer + 1,
                **{name: PRODUCTS[name].take(product) for name in PRODUCTS.column_names},
                "quantity": quantity,
                "price": cents[product] / 100,
                "sales_value": quantity * cents[product] / 100,
            },
            metadata={"origin": f"Synthetic data from `patmine demo`, seed {self.seed}. No real sales."},
        )


def _add_habits(bought: np.ndarray, customers: np.ndarray, day: int) -> None:
    has_habit = customers * _GOLDEN_RATIO % 1 < _WITH_HABIT  # Spreads them evenly over the stores.
    phase = (day + customers) % _CYCLE_DAYS // _PHASE_DAYS
    for turn, product in enumerate(BOUGHT_NEXT):
        bought[:, _PLACE[product]] |= has_habit & (phase == turn)


def _purchases(random: np.random.Generator, count: int, popularity: np.ndarray, is_late: bool) -> np.ndarray:
    """Give a baskets-by-products matrix of what was bought. Every basket holds something."""
    appetite = random.gamma(2, _CASUAL_ITEMS / 2, (count, 1))  # From a quick errand to the weekly shop.
    bought = random.random((count, len(popularity)), np.float32) < popularity * appetite
    for products, share in (AFFINITIES | (LATE_AFFINITIES if is_late else {})).items():
        shoppers = random.random(count) < share
        for product in products:
            bought[:, _PLACE[product]] |= shoppers & (random.random(count) < _FOLLOW_THROUGH)
    for rivals in SUBSTITUTES:
        places = [_PLACE[product] for product in rivals]
        torn = np.flatnonzero(bought[:, places].all(axis=1) & (random.random(count) < _CHOOSES_ONE))
        bought[torn, random.choice(places, len(torn))] = False
    on_sale = np.arange(len(popularity)) != _PLACE[DISCONTINUED if is_late else LAUNCHED]
    bought &= on_sale
    empty, chances = np.flatnonzero(~bought.any(axis=1)), popularity * on_sale
    bought[empty, random.choice(len(chances), len(empty), p=chances / chances.sum())] = True
    return bought
