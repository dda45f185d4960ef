"""One label for a pair of texts."""
