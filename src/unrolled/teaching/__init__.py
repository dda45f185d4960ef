"""Teachers label raw text, and a small model learns from them."""
