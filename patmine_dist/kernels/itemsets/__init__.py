"""In-memory itemset mining: one transaction store, one search, one reporter."""
