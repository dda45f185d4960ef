"""The mentions in a document that name the same thing."""
