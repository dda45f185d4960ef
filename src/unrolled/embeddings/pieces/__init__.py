"""A transformer's table of word pieces, without the transformer."""
