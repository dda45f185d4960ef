cores: all
# Whether a stage is current is judged from its record, not from Snakemake's own metadata.
rerun-triggers: mtime
rerun-incomplete: true
scheduler: greedy
# The pipeline takes a lock of its own, which a killed run cannot leave behind.
nolock: true
