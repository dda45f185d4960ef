"""Spans that may nest and overlap."""
