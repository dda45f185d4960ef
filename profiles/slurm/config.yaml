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

set-resources:
  _tokenize: {mem_mb: 8000 * attempt, runtime: 120 * attempt}
  _train_word2vec: {mem_mb: 8000 * attempt, runtime: 480 * attempt}
  _train_bilm: &pretraining {mem_mb: 16000 * attempt, runtime: 1440}
  _train_language_model: *pretraining
  _continue_bilm: &training {mem_mb: 8000 * attempt, runtime: 120 * attempt}
  _finetune: *training
  _finetune_variant: *training
  _label_text: *training
  _label_text_shard: *training
  _teach: *training
  _adapt: *training
  _run_ensemble: *training
  _rescore: *training

# As in profiles/default, which this replaces.
rerun-triggers: mtime
rerun-incomplete: true
scheduler: greedy
nolock: true
