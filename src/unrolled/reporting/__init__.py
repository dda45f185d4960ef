"""Tables and figures, built from the files that stages write."""
