"""Embeddings that come from elsewhere, or that go on learning from the text of a task."""
