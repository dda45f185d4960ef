"""The typed form of a parameter file."""
