"""Pac-Man, as the benchmark grapeot/decision-pacman plays it, decision for decision."""
