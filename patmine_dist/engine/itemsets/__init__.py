"""What itemsets bring to the pipeline."""
