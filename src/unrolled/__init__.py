"""A reproducible pipeline for recurrent NLP. Its modules are internal: see docs/architecture.md."""
