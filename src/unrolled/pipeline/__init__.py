"""The graph of stages, and what makes Snakemake and DVC agree about it."""
