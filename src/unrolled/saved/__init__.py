"""What the folder of a model or of an export holds."""
