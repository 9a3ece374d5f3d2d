"""The kinds of training stage."""
