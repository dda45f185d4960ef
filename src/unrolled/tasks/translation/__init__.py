"""Translation: the encoder-decoder, ensembles, and rescoring."""
