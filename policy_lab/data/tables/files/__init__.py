"""Reads each kind of file, or a DataFrame, into a sheet of cells or into JSON values, and writes tables."""
