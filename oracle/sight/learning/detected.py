"""What is left to learn where a detector finds the things: which of them is the player."""

from dataclasses import replace

import numpy as np

from oracle.errors import GameError
from oracle.sight.compiled.records import LOOK_SIZE
from oracle.sight.detector.layers import USUAL_SIDE
from oracle.sight.detector.things import write_look
from oracle.sight.frames import checked_frames
from oracle.sight.learning.player import find_player
from oracle.sight.learning.scenery import Scenery
from oracle.sight.learning.watching import Takes, follow_things
from oracle.sight.sight import Sight
from structured_policy import fold

PLAYER_KIND = "player"  # a kind of this name needs no evidence


def first_size(takes: Takes) -> tuple[int, int]:
    for moments in takes():
        for moment in moments:
            return checked_frames(moment.frames, None)[-1].shape[:2]
    raise GameError("sight needs play that lasts a decision or more")


def no_scenery(width: int) -> Scenery:
    return Scenery(
        scroll_reach_x=0,
        scroll_reach_y=0,
        background=np.zeros((0, width, 3), np.uint8),
        background_terrain=np.zeros((0, width), np.uint8),
        roles=np.zeros(0, np.uint8),
    )


def with_player(sight: Sight, takes: Takes) -> Sight:
    kind_looks = np.zeros((len(sight.kinds), LOOK_SIZE))
    for kind, look in enumerate(kind_looks):
        write_look(look, kind, USUAL_SIDE, USUAL_SIDE)
    sight = replace(sight, kind_looks=kind_looks)
    is_player = [fold(kind) == PLAYER_KIND for kind in sight.kinds]
    if any(is_player):
        return replace(sight, player_looks=kind_looks[is_player])
    player = find_player(follow_things(takes, sight), kind_looks)
    return replace(sight, player_looks=player.looks, player_range=player.range) if player else sight
