"""Sight for a board: a grid of cells in which things pile up, and which must be read exactly, cell by cell.

    frame --Board--> each cell's colour --pieces--> the player and the sprites --geometry--> a request

A set of cells is the bits of one integer, so that a step of all its cells is one shift.
"""
