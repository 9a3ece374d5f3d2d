"""Watches one game on a board, and turns each decision's picture into facts."""

import copy
import math
from typing import Any

import numpy as np

from oracle.schema import NAME_COLUMN, Array
from oracle.sight.base import BaseObserver, Seen
from oracle.sight.board.board import LARGEST_PIECE, Board, CellReader, Motion, Role, nearest_colours
from oracle.sight.board.cells import Cells, Grid
from oracle.sight.board.geometry import Way, rests, shape_of, ways
from oracle.sight.board.pieces import Piece, followed, moving_part, nearest_patch
from oracle.sight.board.schema import LONGEST_DETOUR, LONGEST_WAIT, NEAR_CELLS, SHAPE_CELLS, object_facts, shared_facts
from oracle.sight.frames import checked_frames
from oracle.sight.sight import Sight

MOST_SPRITES = 16

_FIRST_SHARED = NAME_COLUMN + 1
_PLAYER_KIND = 0


class BoardObserver(BaseObserver):
    def __init__(self, sight: Sight, board: Board) -> None:
        super().__init__(sight, _FIRST_SHARED + len(shared_facts(board)))
        self._board = board
        self._grid = Grid(board.rows.count, board.columns.count)
        self._reader = CellReader(board.columns, board.rows)
        self._palette = np.array(board.colours, np.int16)
        self._colours_of = {role: board.having(role) for role in Role}
        self._object_facts = 1 + len(object_facts(board))
        self._terrain: list[Cells] | None = None  # each colour's cells, in the last decision
        self._free_count = 0
        self._wait = 0  # decisions since that changed
        self._player = Piece(0, ((board.columns.count - 1) / 2, (board.rows.count - 1) / 2))
        self._sprites: list[tuple[int, Piece]] = []  # each with its kind
        self._objects: Array = np.zeros((0, self._object_facts))

    @property
    def objects(self) -> Array:
        return self._objects

    def copy(self) -> "BoardObserver":
        twin = copy.copy(self)
        twin._row = self._row.copy()
        twin._grid = Grid(self._grid.rows, self._grid.columns)
        return twin

    def look(self, frames: Any) -> None:
        grid = self._grid
        colours = nearest_colours(self._reader.colours(checked_frames(frames, self.sight.size)[-1]), self._palette)
        cells = {role: [grid.of(colours == each) for each in own] for role, own in self._colours_of.items()}
        self._follow_player(cells[Role.PLAYER], cells[Role.TERRAIN])
        self._follow_sprites(cells[Role.SPRITE])
        player = self._player.cells
        free = grid.inside & ~sum(cells[Role.TERRAIN]) | player
        self._wait = min(self._wait + 1, LONGEST_WAIT) if free.bit_count() == self._free_count else 0
        self._free_count = free.bit_count()
        walks = ways(grid, player, free & ~player) if self._board.motion is Motion.WALKS else []
        self._row[_FIRST_SHARED : self._first_action] = self._shared(free, walks)
        rows = [self._sprite_facts(kind, sprite, walks) for kind, sprite in self._sprites]
        if self._board.motion is Motion.FALLS:
            rows = [row + [math.nan] * (self._object_facts - len(row)) for row in rows] + self._rest_facts(free)
        self._objects = np.array(rows[: self.sight.most_objects], float).reshape(-1, self._object_facts)

    def _follow_player(self, own_colours: list[Cells], terrain: list[Cells]) -> None:
        last = self._player
        if own_colours:
            cells = nearest_patch(self._grid, own_colours, last)
        else:
            before = terrain if self._terrain is None else self._terrain
            cells = moving_part(self._grid, terrain, before, last.cells, is_one_cell=self._board.piece_size == 1)
        self._terrain = terrain
        self._player = followed(self._grid, cells, [last] * bool(last.cells)) if cells else last._replace(cells=0)

    def _follow_sprites(self, colours: list[Cells]) -> None:
        """The nearest are kept."""
        grid = self._grid
        sprites = []
        for kind, cells in enumerate(colours, _PLAYER_KIND + 1):
            earlier = [sprite for each, sprite in self._sprites if each == kind]
            sprites += [(kind, followed(grid, patch, earlier)) for patch in grid.patches(cells)]
        sprites.sort(key=lambda each: math.dist(each[1].centre, self._player.centre))
        self._sprites = sprites[:MOST_SPRITES]

    def _shared(self, free: Cells, walks: list[Way]) -> list[float]:
        """In the order of `shared_facts`."""
        grid = self._grid
        player = self._player
        column, row = map(int, player.centre)
        facts = [bool(player.cells), *player.centre, 2 * (column % 2) - 1, 2 * (row % 2) - 1, *player.heading]
        facts += [player.still, 1 - self._free_count / (grid.rows * grid.columns), self._wait]
        for across, down in NEAR_CELLS:
            is_inside = 0 <= column + across < grid.columns and 0 <= row + down < grid.rows
            facts.append(not (is_inside and free & grid.at(column + across, row + down)))
        if self._board.piece_size > 1:
            shape = shape_of(grid, player.cells) if player.cells else ()
            facts += [cell in shape for cell in SHAPE_CELLS]
        return facts + [way.room.bit_count() / max((free & ~player.cells).bit_count(), 1) for way in walks]

    def _offset(self, column: float, row: float) -> tuple[float, float]:
        return column - self._player.centre[0], row - self._player.centre[1]

    def _sprite_facts(self, kind: int, sprite: Piece, walks: list[Way]) -> list[float]:
        facts = [kind, *self._offset(*sprite.centre), *sprite.heading]
        if walks:
            steps = [way.steps_to(sprite.cells) for way in walks]
            fewest = min(filter(None, steps), default=math.nan)
            facts += [fewest, *(each is not None for each in steps)]
            facts += [math.nan if each is None else min(each - fewest, LONGEST_DETOUR) for each in steps]
        return facts

    def _rest_facts(self, free: Cells) -> list[list[float]]:
        if not 0 < self._player.cells.bit_count() <= LARGEST_PIECE:
            return []
        places = list(rests(self._grid, self._player.cells, free))
        lowest = max(place.row for place in places)
        kind = self._board.kind_count - 1
        return [[kind, *self._offset(column, row), 0, 0, lowest - row, *rest] for column, row, *rest in places]

    def seen(self) -> list[Seen]:
        """The places where the player can rest are left out."""
        pieces = [(_PLAYER_KIND, self._player)] * bool(self._player.cells) + self._sprites
        return [self._seen(kind, piece) for kind, piece in pieces]

    def _seen(self, kind: int, piece: Piece) -> Seen:
        columns = self._board.columns
        rows = self._board.rows
        left, top, right, bottom = self._grid.box(piece.cells)
        box = (columns.edge(left), rows.edge(top), columns.edge(right), rows.edge(bottom))
        across, down = (0.0, 0.0) if piece.still else piece.heading
        return Seen(self.sight.kinds[kind], box, (across * columns.pitch, down * rows.pitch), kind == _PLAYER_KIND)
