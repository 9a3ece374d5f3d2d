"""Turns a user's table or log into labelled decisions. `reading.py` is the way in, and data flows one way:

files/               a file or a DataFrame to a sheet of cells, or to JSON values
shapes.py, wide.py   a wide table, or plain rows, to a long table: one row for each option
long.py, logs.py     a long table, or a log, to records: decisions with labels, whose facts are still cells
infer.py             records to a new schema and its decisions
matching.py          records to decisions under a model's schema
"""
