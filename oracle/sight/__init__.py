"""Sight turns a game's pictures into facts. It needs no label, and knows no game.

    frames --finder--> things --tracker--> objects, and which is the player --> a request

`Sight` holds what was learnt by watching a game, and an `Observer` uses it on one game in progress.
"""
