"""Tetris without a preview: each decision picks the falling piece's final place, or in `tetris-keys` one key."""
