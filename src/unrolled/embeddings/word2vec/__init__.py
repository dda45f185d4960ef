"""One vector a word."""
