"""The facts that sight would give for a picture's mirror image.

The facts are mirrored, and not the pixels, because a background seldom is symmetrical.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from oracle.sight.board.board import Board
from oracle.sight.board.schema import NEAR_CELLS, SHAPE_CELLS, SHAPE_SIDE, near_name, shape_name
from oracle.sight.schema import cell_names
from oracle.sight.sight import Sight
from structured_policy import Fact

# Each table has an entry for a mirror from left to right, and one for a mirror from top to bottom.
_NEGATED = (
    ("player_vx", "player_lean_x", "scroll_x", "dx", "vx", "row_dx", "pass_dx", "drift_x"),
    ("player_vy", "player_lean_y", "scroll_y", "dy", "vy", "column_dy", "pass_dy", "drift_y"),
)
_PLACES = ("player_x", "player_y")
_EXTREMES = (("leftmost", "rightmost"), ("highest", "lowest"))
_NEGATED_ON_BOARD = (("player_heading_x", "across", "heading_x"), ("player_heading_y", "down", "heading_y"))
_LINES = ("column", "row")
_WAYS = (("left", "right"), ("up", "down"))
_TURNED = ("player_slant", "bearing", "aside", "v_aside", "target_bearing")  # which either mirror negates


@dataclass
class _Rules:
    negated: set[str]
    spans: dict[str, float]  # a place is taken away from its span
    sources: dict[str, str] = field(default_factory=dict)  # the fact whose value each one takes

    def swap(self, one: str, other: str) -> None:
        self.sources |= {one: other, other: one}


def _opposite_cells(cells: np.ndarray, edges: list[int], span: float) -> list[int]:
    """For each cell, the one that is most like its mirror image."""
    follows_player = cells[:, -1:]
    images = cells.copy()
    images[:, edges] = span * (1 - follows_player) - cells[:, edges[::-1]]
    distances = np.where(follows_player == follows_player.T, np.abs(images[:, None] - cells).sum(-1), np.inf)
    return [int(each.argmin()) for each in distances]


def _picture_rules(sight: Sight, axis: int) -> _Rules:
    edges = [axis, axis + 2]
    span = float(sight.field[edges].sum())
    rules = _Rules({*_NEGATED[axis], *_TURNED, *_EXTREMES[axis]}, {_PLACES[axis]: span})
    rules.swap(*_EXTREMES[axis])
    names = cell_names(sight)
    rules.sources |= {names[cell]: names[other] for cell, other in enumerate(_opposite_cells(sight.cells, edges, span))}
    return rules


def _board_rules(board: Board, axis: int) -> _Rules:
    count = (board.columns, board.rows)[axis].count
    rules = _Rules(set(_NEGATED_ON_BOARD[axis]), {f"player_{_LINES[axis]}": count - 1})
    if count % 2 == 0:
        rules.negated.add(f"odd_{_LINES[axis]}")
    for fact in ("room", "reach", "detour"):
        rules.swap(*(f"{fact}_{way}" for way in _WAYS[axis]))
    for across, down in NEAR_CELLS:
        rules.swap(near_name(across, down), near_name(across, -down) if axis else near_name(-across, down))
    return rules


class _Columns:
    def __init__(self, facts: Sequence[Fact], rules: _Rules) -> None:
        names = [fact.name for fact in facts]
        self._sources = [names.index(rules.sources.get(name, name)) for name in names]
        self._signs = np.array([-1 if name in {*rules.negated, *rules.spans} else 1 for name in names], np.float32)
        self._spans = np.array([rules.spans.get(name, 0) for name in names], np.float32)

    def mirrored(self, rows: np.ndarray) -> np.ndarray:
        return rows[:, self._sources] * self._signs + self._spans


def _mirrored_shapes(shapes: np.ndarray, axis: int) -> np.ndarray:
    """(decisions, `SHAPE_CELLS`), each kept in the top left corner."""
    grids = shapes.reshape(-1, SHAPE_SIDE, SHAPE_SIDE).swapaxes(2 - axis, 2)
    lengths = grids.any(1).sum(1)
    sources = (lengths[:, None] - 1 - np.arange(SHAPE_SIDE)) % SHAPE_SIDE
    return np.take_along_axis(grids, sources[:, None], 2).swapaxes(2 - axis, 2).reshape(shapes.shape)


class Mirror:
    """About the middle of the field of play. The facts that name options are left as they are."""

    def __init__(self, sight: Sight, *, vertical: bool) -> None:
        self._axis = int(vertical)
        rules = _board_rules(sight.board, self._axis) if sight.board else _picture_rules(sight, self._axis)
        self._rows = _Columns(sight.schema.facts, rules)
        self._objects = _Columns(sight.schema.object_facts, rules)
        columns = {fact.name: column for column, fact in enumerate(sight.schema.facts)}
        self._shape = [columns[shape_name(*cell)] for cell in SHAPE_CELLS if shape_name(*cell) in columns]

    def rows(self, rows: np.ndarray) -> np.ndarray:
        """Raw facts (decisions, facts)."""
        mirrored = self._rows.mirrored(rows)
        if self._shape:
            mirrored[:, self._shape] = _mirrored_shapes(rows[:, self._shape], self._axis)
        return mirrored

    def objects(self, objects: np.ndarray) -> np.ndarray:
        return self._objects.mirrored(objects)
