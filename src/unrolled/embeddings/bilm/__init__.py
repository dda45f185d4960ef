"""An ELMo-style bidirectional language model."""
