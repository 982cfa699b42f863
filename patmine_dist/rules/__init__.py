"""Association rules: induction from itemsets, measures, and recommendation."""
