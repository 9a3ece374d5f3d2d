"""Reads recordings: pictures of a game, and the keys that were held meanwhile.

    a folder --finding--> a `Recording` for each game --> its `Take`s --sight--> `Observed` facts, on disk

A take's frames come from `frames.py`, and its keys from `key_log.py`.
"""
