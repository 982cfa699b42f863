"""The public miners: check the call, run the pipeline, decode its results."""
