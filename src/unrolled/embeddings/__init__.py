"""word2vec, the biLM, and the interface through which tasks take them."""
