"""The supervised tasks: their models, baselines and fine-tuning."""
