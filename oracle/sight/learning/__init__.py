"""Learns a sight by watching play. It needs frames and the options that were played, and no game."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from oracle.sight.compiled.facts import AIM, CELL
from oracle.sight.compiled.records import LOOK_SIZE, MOST_THINGS, PANEL, field_count
from oracle.sight.detector import Detector
from oracle.sight.learning.aim import find_aims
from oracle.sight.learning.boards import learn_board
from oracle.sight.learning.detected import first_size, no_scenery, with_player
from oracle.sight.learning.layout import find_cells, find_field, find_panels, outside_panels, without_panels
from oracle.sight.learning.looks import common_looks
from oracle.sight.learning.player import find_player
from oracle.sight.learning.scenery import learn_scenery
from oracle.sight.learning.watching import Moment, Takes, collect_samples, follow_things
from oracle.sight.sight import Sight
from structured_policy import fold

__all__ = ["Moment", "Takes", "learn_sight"]

_MOST_OBJECTS = 16
_MOST_KINDS = 12
_KIND_RADIUS = 0.8


def learn_sight(takes: Takes, options: Sequence[str], detector: Detector | None = None) -> Sight:
    """Goes through the takes twice: for the scenery, and then for the things on it. A detector needs no scenery."""
    samples = [] if detector else collect_samples(takes)
    height, width = first_size(takes) if detector else samples[0].frame.shape[:2]
    board = None if detector else learn_board(takes, samples, options)
    whole = np.array([0, 0, width, height], float)
    sight = Sight(
        options=tuple(sorted(options, key=fold)),
        height=height,
        width=width,
        most_objects=_MOST_OBJECTS,
        **(no_scenery(width) if detector or board else learn_scenery(samples))._asdict(),
        panels=np.zeros((0, field_count(PANEL))),
        kind_looks=np.zeros((1, LOOK_SIZE)),
        player_looks=np.zeros((0, LOOK_SIZE)),
        player_range=whole,
        aims=np.zeros((0, field_count(AIM))),
        field=whole,
        cells=np.zeros((0, field_count(CELL))),
        detector=detector,
    )
    if board:
        return replace(sight, board=board, kind_looks=np.zeros((board.kind_count, LOOK_SIZE)), most_objects=MOST_THINGS)
    if detector:
        return with_player(sight, takes)
    sightings = follow_things(takes, sight)
    if not len(sightings):
        return sight
    panels = find_panels(sightings, sight.size)
    sightings = sightings[outside_panels(sightings, panels)]
    kind_looks = common_looks(sightings["look"], _KIND_RADIUS, _MOST_KINDS) if len(sightings) else sight.kind_looks
    sight = replace(sight, panels=panels, kind_looks=kind_looks, field=find_field(sightings, sight.size))
    sight = replace(sight, background_terrain=without_panels(sight.background_terrain, panels))
    player = find_player(sightings, kind_looks)
    if player:
        sight = replace(sight, player_looks=player.looks, player_range=player.range, aims=find_aims(sightings, player))
    return replace(sight, cells=find_cells(sight, samples, player))
