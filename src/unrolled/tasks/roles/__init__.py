"""A predicate's arguments."""
