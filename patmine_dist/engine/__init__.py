"""The one pipeline: encode, count, plan, project and mine, on Spark or in this process."""
