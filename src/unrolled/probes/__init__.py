"""What each layer of an embedding knows."""
