# One Slurm job a stage: snakemake --workflow-profile profiles/slurm. See docs/scaling.md.
executor: slurm
jobs: 50
latency-wait: 60
retries: 2  # a job that ran out of time or memory goes on from its checkpoint, with more of both

default-resources:
  mem_mb: 4000 * attempt
  runtime: 30 * attempt  # minutes
  # slurm_account: yours
  # slurm_partition: yours

# A rule that runs a network asks for 8000 MB and 120 minutes by itself. These override any rule's.
set-resources:
  _tokenize: {mem_mb: 8000 * attempt, runtime: 120 * attempt}
  _train_word2vec: {mem_mb: 8000 * attempt, runtime: 480 * attempt}
  _train_bilm: &pretraining {mem_mb: 16000 * attempt, runtime: 1440}
  _train_language_model: *pretraining

# As in profiles/default, which this replaces.
rerun-triggers: mtime
rerun-incomplete: true
scheduler: greedy
nolock: true
