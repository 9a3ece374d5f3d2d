"""The boxes in each picture of a replay, in the form that web/sightings.js draws over the picture."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from oracle.contract import Game, Picture
from oracle.play.arena import new_world
from oracle.play.question import ask, new_question
from oracle.sight.base import Seen
from policy_lab.explore.packing import packed, packed_columns
from policy_lab.explore.rich_pictures import stored_pictures

Views = Iterable[tuple[Picture, Sequence[Seen]]]

_COLUMNS = 8  # a box's four edges, its velocity's two parts, its kind, and whether it is the player
_STEPS_A_PIXEL = 4


def labelled_views(game: Game, seed: int, choices: Sequence[int]) -> Iterator[tuple[Picture, list[Seen]]]:
    """As `OnScreen.views`, with the boxes that a game gives of its own picture."""
    world = new_world(game)
    question = new_question(game)
    world.start(seed)
    for choice in [*choices, None]:
        frames = game.latest_frames(world)
        assert frames is not None
        yield frames[-1], [Seen(kind, box, (0, 0), kind == "player") for kind, box in game.picture_labels(world)]
        if choice is not None:
            ask(world, question)
            world.play(choice)


class Sightings:
    def __init__(self, kinds: Sequence[str], *, numbered: bool) -> None:
        """`numbered` says that the things are those of the requests, in their order."""
        self._numbered = numbered
        self._kinds = list(kinds)
        self._rows: list[tuple[float, ...]] = []
        self._counts: list[int] = []
        self._size = (0, 0)

    def _pictures(self, views: Views) -> Iterator[Picture]:
        """Passes the pictures on, and keeps what was seen in those that are taken."""
        for picture, seen in views:
            self._rows += [(*each.box, *each.velocity, self._kinds.index(each.kind), each.is_player) for each in seen]
            self._counts.append(len(seen))
            self._size = (picture.shape[1], picture.shape[0])
            yield picture

    def stored(self, views: Views, count: int, most_bytes: int) -> dict[str, Any]:
        """As `stored_pictures`, with the boxes."""
        pictures = stored_pictures(self._pictures(views), count, most_bytes)
        seen = {
            "size": self._size,
            "kinds": self._kinds,
            "numbered": self._numbered,
            "starts": packed(np.cumsum([0, *self._counts])),
            "rows": packed_columns(np.array(self._rows, float).reshape(-1, _COLUMNS), _STEPS_A_PIXEL),
        }
        return {**pictures, "seen": seen}
