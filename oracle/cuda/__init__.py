"""Plays thousands of compiled games at once on a GPU. It needs numba-cuda, which the extra `cuda` installs."""
