"""Compiled code that no game owns: the numba helpers, random streams and the network."""
