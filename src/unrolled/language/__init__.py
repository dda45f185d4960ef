"""Left-to-right language models: training, scoring, adapting, mixing and sampling."""
