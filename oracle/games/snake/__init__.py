"""Snake on a square board with walls: each decision moves the head one cell."""
