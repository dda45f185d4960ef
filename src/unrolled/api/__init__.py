"""The Python API: saved models as objects that take raw text."""
