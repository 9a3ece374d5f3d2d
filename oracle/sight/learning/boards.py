"""Learns a board: its place in the lattice, what each colour is, and how the player moves."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oracle.sight.board.board import (
    LARGEST_PIECE,
    MOST_COLOURS,
    Axis,
    Board,
    CellReader,
    Motion,
    Role,
    nearest_colours,
)
from oracle.sight.board.cells import Cells, Grid
from oracle.sight.board.pieces import Piece, followed, moving_part, nearest_patch
from oracle.sight.learning.lattice import find_lattice
from oracle.sight.learning.watching import UNKNOWN, Sample, Takes

_MOST_WATCHED_CELLS = 8_000_000
_SAMPLED = 100  # decisions, for a row's usual colour
_SAME_COLOUR = 20  # in every channel
_ODD_COLOURS = 0.01  # of the cells may be far from every colour of the palette
_FLOOR_SHARE = 0.45  # of the board, which the floor fills at its most
_USUALLY = 0.97
_LEAST_PILE = 4  # cells by which the terrain must grow or shrink
_FEWEST_MOVES = 20
_LEAST_OBEDIENCE = 0.1
_OWN_COLOUR_BONUS = 1.25
_TOGETHER = 0.05  # of the decisions: two colours that show together more often are not both the player's
_EACH_WAY = 0.05  # of a walker's moves
_NEVER_UP = 0.1  # of a falling player's moves downward


class _Watched(NamedTuple):
    colours: np.ndarray  # (moments, rows, columns): indices into a palette
    options: NDArray[np.int64]  # (moments,): what led to each; UNKNOWN where a take begins
    follows: NDArray[np.bool_]  # (moments,): whether it is in the same take as the one before


def _read_cells(takes: Takes, reader: CellReader, options: Sequence[str]) -> Iterator[tuple[np.ndarray, int, bool]]:
    cells = 0
    for moments in takes():
        for number, moment in enumerate(moments):
            colours = reader.colours(moment.frames[-1]).astype(np.uint8)
            yield colours, UNKNOWN if moment.played is None else options.index(moment.played), number > 0
            cells += colours.size // 3
            if cells > _MOST_WATCHED_CELLS:
                return


def _longest_run(is_on: np.ndarray, weights: np.ndarray) -> slice:
    runs = [list(run) for on, run in groupby(range(len(is_on)), is_on.__getitem__) if on]
    best = max(runs, key=lambda run: weights[run].sum())
    return slice(best[0], best[-1] + 1)


def _played_area(colours: np.ndarray) -> tuple[slice, slice] | None:
    """The rows and columns in which cells change, and the empty rows that a piece may have dropped through at once."""
    differences = np.maximum(colours[1:], colours[:-1]) - np.minimum(colours[1:], colours[:-1])
    changes = (differences > 2 * _SAME_COLOUR).any(-1).sum(0)
    if not changes.any():
        return None
    columns = _longest_run(changes.any(0), changes.sum(0))
    usual = np.median(colours[:: len(colours) // _SAMPLED + 1, :, columns], axis=(0, 2))
    is_played = changes[:, columns].any(1)
    is_empty = (np.abs(usual - np.median(usual[is_played], axis=0)) <= _SAME_COLOUR).all(-1)
    is_between = np.maximum.accumulate(is_played) & np.maximum.accumulate(is_played[::-1])[::-1]
    rows = _longest_run(is_played | (is_empty & is_between), changes[:, columns].sum(1))
    return rows, _longest_run(changes[rows].any(0), changes[rows].sum(0))


def _palette(colours: np.ndarray) -> NDArray[np.int16] | None:
    """The commonest colours that differ from each other. None if a few do not describe the cells."""
    flat = colours.reshape(-1, 3)
    codes = np.ravel_multi_index(tuple(flat.T >> 2), (64,) * 3)
    _, firsts, counts = np.unique(codes, return_index=True, return_counts=True)
    distinct = flat[firsts].astype(np.int16)
    palette: list[np.ndarray] = []
    while counts.any() and len(palette) < MOST_COLOURS:
        palette.append(distinct[counts.argmax()])
        counts[(np.abs(distinct - palette[-1]) <= _SAME_COLOUR).all(1)] = 0
    return np.array(palette) if counts.sum() <= _ODD_COLOURS * len(flat) else None


def _floor_colours(watched: _Watched, counts: np.ndarray) -> list[int]:
    """Two colours may each fill the board at times. The floor is then not the one that grows step by step."""
    changes = np.diff(counts, axis=0)[watched.follows[1:]]
    grows = (changes > 0).sum(0) > (changes < 0).sum(0)
    peaks = counts.max(0) / watched.colours[0].size
    main = max(range(len(peaks)), key=lambda each: (peaks[each] >= _FLOOR_SHARE and not grows[each], peaks[each]))
    floor = [main]
    # The other colour of a chequered floor is covered at times too, and never shows where the first does.
    shows_main = (watched.colours == main).any(0)
    for colour in np.flatnonzero(peaks >= _FLOOR_SHARE / 2).tolist():
        shows = (watched.colours == colour).any(0)
        if not (shows & shows_main).any() and np.ptp(counts[:, colour]):
            floor.append(colour)
    return floor


class _Moves(NamedTuple):
    """Of something that may be the player."""

    steps: np.ndarray  # (moves, 2): columns and rows
    options: NDArray[np.int64]  # (moves,)
    size: int  # in cells

    def obedience(self) -> float:
        """The share of its steps' variance that the options explain, less what luck would."""
        known = self.options != UNKNOWN
        steps = np.sign(self.steps[known])
        options = self.options[known]
        if len(steps) < _FEWEST_MOVES or not steps.var(0).any():
            return 0.0
        left = sum(steps[options == each].var(0).sum() * np.mean(options == each) for each in np.unique(options))
        return 1 - left / steps.var(0).sum() - 2 * len(np.unique(options)) / len(steps)

    def motion(self) -> Motion:
        right, down = (self.steps >= 1).mean(0)
        left, up = (self.steps <= -1).mean(0)
        if down >= _EACH_WAY and up <= _NEVER_UP * down:
            return Motion.FALLS
        return Motion.WALKS if self.size == 1 and min(up, down, left, right) >= _EACH_WAY else Motion.OTHER


def _moves(grid: Grid, found: Sequence[Cells], watched: _Watched) -> _Moves:
    """A key may be tapped well before the move that it causes, so a move gets the rarest option since the last one."""
    shares = np.bincount(watched.options - UNKNOWN)
    steps = []
    options = []
    piece: Piece | None = None
    for moment, cells in enumerate(found):
        earlier = [piece] if piece and watched.follows[moment] else []
        piece = followed(grid, cells, earlier) if cells else None
        if piece and not piece.still and any(piece.heading):
            since = watched.options[moment - earlier[0].still : moment + 1]
            steps.append(piece.heading)
            options.append(since[shares[since - UNKNOWN].argmin()])
    size = np.median([cells.bit_count() for cells in found if cells] or [1])
    return _Moves(np.reshape(steps, (-1, 2)), np.array(options, np.int64), int(np.clip(size, 1, LARGEST_PIECE)))


def _sprite_moves(grid: Grid, colours: Sequence[Sequence[Cells]], watched: _Watched) -> _Moves:
    found = []
    last: Piece | None = None
    for cells in zip(*colours, strict=True):
        found.append(nearest_patch(grid, cells, last))
        last = Piece(found[-1], grid.centre(found[-1])) if found[-1] else last
    return _moves(grid, found, watched)


def _terrain_moves(grid: Grid, colours: Sequence[Sequence[Cells]], watched: _Watched) -> _Moves:
    moments = list(zip(*colours, strict=True))
    added = np.array([(sum(now) & ~sum(before)).bit_count() for before, now in pairwise(moments)])
    is_one_cell = bool((added == 1).sum() > 4 * (added > 1).sum())
    found = [0]
    for moment in range(1, len(moments)):
        before = moments[moment - int(watched.follows[moment])]
        found.append(moving_part(grid, moments[moment], before, found[-1], is_one_cell=is_one_cell))
    return _moves(grid, found, watched)


def _find_player(watched: _Watched, counts: np.ndarray, roles: list[Role]) -> tuple[list[int], _Moves] | None:
    """Its own colours, if it has any, and its moves. None if nothing answers to the options."""
    grid = Grid(*watched.colours.shape[1:])
    cells = {
        colour: [grid.of(mask) for mask in watched.colours == colour]
        for colour, role in enumerate(roles)
        if role is not Role.FLOOR
    }
    sprites = [colour for colour in cells if roles[colour] is Role.SPRITE]
    obedience = {colour: _sprite_moves(grid, [cells[colour]], watched).obedience() for colour in sprites}
    own: list[int] = []
    for colour in sorted(sprites, key=lambda each: -obedience[each]):
        is_shown = counts[:, colour] > 0
        if not own or (is_shown & counts[:, own].any(1)).sum() <= _TOGETHER * is_shown.sum():
            own.append(colour)
    in_terrain = _terrain_moves(grid, [cells[each] for each in cells if roles[each] is Role.TERRAIN], watched)
    if own:
        moves = _sprite_moves(grid, [cells[colour] for colour in own], watched)
        if moves.obedience() >= max(_LEAST_OBEDIENCE, in_terrain.obedience() / _OWN_COLOUR_BONUS):
            return own, moves
    return ([], in_terrain) if in_terrain.obedience() >= _LEAST_OBEDIENCE else None


def _part_of(axis: Axis, cells: slice) -> Axis:
    return Axis(round(axis.edge(cells.start), 2), axis.pitch, cells.stop - cells.start)


def learn_board(takes: Takes, samples: Sequence[Sample], options: Sequence[str]) -> Board | None:
    """None unless the game keeps to a grid, in which terrain piles up or wears away and something obeys the player."""
    lattice = find_lattice(samples)
    if lattice is None:
        return None
    colours, played, follows = map(np.array, zip(*_read_cells(takes, CellReader(*lattice), options), strict=True))
    area = _played_area(colours)
    palette = None if area is None else _palette(colours[:, *area])
    if area is None or palette is None:
        return None
    indices = np.array([nearest_colours(each, palette) for each in colours[:, *area]], np.uint8)
    watched = _Watched(indices, played, follows)
    counts = np.array([np.bincount(each.ravel(), minlength=len(palette)) for each in indices])
    is_many = np.quantile(counts, _USUALLY, axis=0) > LARGEST_PIECE
    roles = [Role.TERRAIN if each else Role.SPRITE for each in is_many]
    for colour in _floor_colours(watched, counts):
        roles[colour] = Role.FLOOR
    terrain = counts[:, [role is Role.TERRAIN for role in roles]].sum(1)
    has_piles = np.ptp(np.quantile(terrain, [1 - _USUALLY, _USUALLY])) >= _LEAST_PILE
    player = _find_player(watched, counts, roles) if has_piles else None
    if player is None:
        return None
    own, moves = player
    return Board(
        _part_of(lattice[0], area[1]),
        _part_of(lattice[1], area[0]),
        tuple(map(tuple, palette.tolist())),
        tuple(Role.PLAYER if colour in own else role for colour, role in enumerate(roles)),
        moves.motion(),
        moves.size,
    )
