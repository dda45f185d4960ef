"""Spans in a sentence, such as entities or opinions."""
