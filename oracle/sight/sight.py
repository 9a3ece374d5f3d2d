"""All that has been learnt about a game's pictures, and how it is stored in a model's folder."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import msgspec
import numpy as np
import safetensors.numpy

from oracle.schema import Array
from oracle.sight.board.board import Board
from oracle.sight.compiled.facts import AIM, CELL
from oracle.sight.compiled.records import COLOUR_CODES, LOOK_SIZE, MOST_THINGS, PANEL, Bytes, field_count
from oracle.sight.detector import Detector
from oracle.sight.frames import MAX_PIXELS, MIN_SIDE
from oracle.sight.schema import sight_schema
from structured_policy import DETECTOR_FILE, SIGHT_FILE, ModelError, Policy, Schema

VERSION = 1

_MOST_ROWS = 4096  # of a stored table


@dataclass(frozen=True, eq=False)
class Sight:
    options: tuple[str, ...]  # in alphabetical order
    height: int
    width: int
    most_objects: int  # in a request

    # For the finder
    scroll_reach_x: int  # the farthest that the view moves in a decision; 0 if it never does
    scroll_reach_y: int
    background: Bytes  # (height, width, 3), but with no rows if the view scrolls or there is no need of it
    background_terrain: Bytes  # (height, width), likewise: 1 where the background is terrain
    roles: Bytes  # (COLOUR_CODES,) of Role, but with no rows for a detector or a board
    panels: Array  # (panels, the fields of PANEL)
    kind_looks: Array  # (kinds, LOOK_SIZE)

    # For the tracker and the facts
    player_looks: Array  # (looks, LOOK_SIZE), with no rows if nothing moved with the keys
    player_range: Array  # left, top, right and bottom of where the player was seen
    aims: Array  # (poses, the fields of AIM), with no rows unless the player shoots
    field: Array  # as player_range, of the picture less its borders
    cells: Array  # (cells, the fields of CELL)

    detector: Detector | None = None  # finds the things, in place of the background and the colours
    board: Board | None = None  # is read cell by cell, in place of all that the finder and the tracker do

    @property
    def size(self) -> tuple[int, int]:
        return self.height, self.width

    @property
    def scrolls(self) -> bool:
        return bool(self.scroll_reach_x or self.scroll_reach_y)

    @property
    def turns(self) -> bool:
        """Whether the player shoots in more than one direction."""
        return len(self.aims) > 1

    @cached_property
    def kinds(self) -> tuple[str, ...]:
        """A detector's have its labels' names, and learnt ones have letters."""
        letters = (chr(ord("a") + number) for number in range(len(self.kind_looks)))
        return self.detector.kinds if self.detector else tuple(letters)

    @cached_property
    def schema(self) -> Schema:
        """Of the requests that an observer makes with it."""
        return sight_schema(self)

    def __getstate__(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def to_bytes(self) -> bytes:
        parts = self.__getstate__()
        del parts["detector"]  # which has a file of its own
        if board := parts.pop("board"):
            parts["board"] = msgspec.to_builtins(board)
        arrays = {name: np.ascontiguousarray(part) for name, part in parts.items() if isinstance(part, np.ndarray)}
        plain = {"version": VERSION, **{name: part for name, part in parts.items() if name not in arrays}}
        return safetensors.numpy.save({**arrays, "settings": np.frombuffer(json.dumps(plain).encode(), np.uint8)})

    def files(self) -> dict[str, bytes]:
        """Its part of a model's folder."""
        return {SIGHT_FILE: self.to_bytes()} | ({DETECTOR_FILE: self.detector.to_bytes()} if self.detector else {})

    @classmethod
    def of(cls, policy: Policy) -> "Sight":
        """The one in a model's folder."""
        return cls.from_files(policy.companions, policy.schema)

    @classmethod
    def from_files(cls, files: Mapping[str, bytes], model: Schema | None = None) -> "Sight":
        """It must give the facts that `model` reads."""
        if SIGHT_FILE not in files:
            raise ModelError("this model reads a game's facts, not its pictures; train one with --see screen")
        stored = files.get(DETECTOR_FILE)
        detector = None if stored is None else Detector.from_bytes(stored)
        try:
            parts: dict[str, Any] = safetensors.numpy.load(files[SIGHT_FILE])
            parts |= json.loads(parts.pop("settings").tobytes())
            version = parts.pop("version")
            if version == VERSION:
                board = msgspec.convert(parts.pop("board", None), Board | None)
                sight = cls(**{**parts, "options": tuple(parts["options"])}, detector=detector, board=board)
                sight._check()
                if model and (sight.schema.facts, sight.schema.object_facts) != (model.facts, model.object_facts):
                    raise ValueError("it gives other facts than the model reads")
                return sight
        except (safetensors.SafetensorError, ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
            raise ModelError(f"the model's {SIGHT_FILE} is damaged ({error}); fetch the model again") from None
        raise ModelError(f"the model's {SIGHT_FILE} has version {version}, not {VERSION}; upgrade structured-policy")

    def _check(self) -> None:
        """Compiled code trusts these sizes."""
        numbers = {
            "height": (MIN_SIDE, MAX_PIXELS),
            "width": (MIN_SIDE, MAX_PIXELS // max(self.height, 1)),
            "most_objects": (1, MOST_THINGS),
            "scroll_reach_x": (0, self.width // 2),
            "scroll_reach_y": (0, self.height // 2),
        }
        for name, (low, high) in numbers.items():
            if type(getattr(self, name)) is not int or not low <= getattr(self, name) <= high:
                raise ValueError(f"{name} is out of range")
        if self.board and not (self.board.fits(self.size) and self.board.kind_count == len(self.kind_looks)):
            raise ValueError("the board does not fit the picture or the kinds")
        has_colours = not (self.detector or self.board)
        rows = 0 if self.scrolls or not has_colours else self.height
        shapes = {
            "background": (np.uint8, (rows, self.width, 3)),
            "background_terrain": (np.uint8, (rows, self.width)),
            "roles": (np.uint8, (COLOUR_CODES * has_colours,)),
            "panels": (float, (min(len(self.panels), _MOST_ROWS), field_count(PANEL))),
            "kind_looks": (float, (min(len(self.kind_looks), _MOST_ROWS) or 1, LOOK_SIZE)),
            "player_looks": (float, (min(len(self.player_looks), _MOST_ROWS), LOOK_SIZE)),
            "player_range": (float, (4,)),
            "aims": (float, (min(len(self.aims), _MOST_ROWS), field_count(AIM))),
            "field": (float, (4,)),
            "cells": (float, (min(len(self.cells), _MOST_ROWS), field_count(CELL))),
        }
        for name, (dtype, shape) in shapes.items():
            array = getattr(self, name)
            if array.dtype != dtype or array.shape != shape or not (np.abs(array) <= np.float64(MAX_PIXELS)).all():
                raise ValueError(f"{name} has the wrong shape, type or range")
        if (self.field < 0).any() or (self.field > [self.width, self.height] * 2).any():
            raise ValueError("field lies outside the picture")
        if (self.cells[:, 2:4] - self.cells[:, :2] < 1).any():
            raise ValueError("a cell is empty")
