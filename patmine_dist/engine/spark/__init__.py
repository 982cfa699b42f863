"""Spark as a place to run. Only `session` may be imported without loading PySpark."""
