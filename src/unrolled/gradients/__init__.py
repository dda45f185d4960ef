"""Why gates matter: how far a gradient reaches back, and how far a cell can remember."""
