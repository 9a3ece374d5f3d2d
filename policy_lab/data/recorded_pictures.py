"""Draws the decisions of a recording, by playing its games again."""

import hashlib
import io
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from PIL import Image

from oracle.contract import Game, Picture
from oracle.errors import GameError, exit_as_error
from oracle.games import REGISTRY, GameLike, make_game
from oracle.play.arena import new_world
from oracle.play.question import ask, new_question, state_of
from oracle.seeds import TRAINING
from policy_lab.outputs import progress_bar, say


class Recorded(NamedTuple):
    """The fields of one line, as they were written."""

    seed: Any
    tick: Any
    choice: Any
    state: Mapping[str, Any]
    played: Any  # on a game's first line: the game's name and its settings


def _game_of(first: Recorded, named: GameLike | None, settings: Mapping[str, Any]) -> Game | None:
    """A recording can name only a built-in game, since finding any other would run its code."""
    played = first.played if isinstance(first.played, dict) else {}
    recorded_settings = played["settings"] if isinstance(played.get("settings"), dict) else {}
    if named is not None:
        return make_game(named, **{**recorded_settings, **settings})
    if str(played.get("name")) not in REGISTRY:
        return None
    try:
        return make_game(played["name"], **recorded_settings)
    except GameError as error:
        say(f"Seed {first.seed} has no pictures: {error}")
        return None


def _replayed_rows(game: Game, lines: Sequence[Recorded]) -> list[int]:
    """The chosen rows, as far as the game goes as it was recorded. Facts from a screen are not the game's own."""
    world = new_world(game)
    question = new_question(game)
    world.start(lines[0].seed)
    rows = []
    for line in lines:
        if world.ended() or world.time() != line.tick:
            break
        state = state_of(game, world, question, ask(world, question))
        names = list(state["options"])
        has_own_facts = not game.sees_screen and state.keys() == line.state.keys()
        if line.choice not in names or (has_own_facts and state != line.state):
            break
        rows.append(names.index(line.choice))
        world.play(rows[-1])
    return rows


def _pictures(lines: Sequence[Recorded], named: GameLike | None, settings: Mapping[str, Any]) -> Iterator[Picture]:
    """For the first of one game's lines, or for all."""
    seed = lines[0].seed
    game = _game_of(lines[0], named, settings)
    if game is None:
        return
    if type(seed) is not int or not 0 <= seed < TRAINING.stop:
        raise GameError("pictures need each line's seed, as 'evaluate --record' writes it")
    with exit_as_error(game.name):
        if game.pictures(seed, []) is None:
            if named is not None:
                raise GameError(f"{game.name} draws no pictures; leave out --game")
            return
        rows = _replayed_rows(game, lines)
        if len(rows) < len(lines):
            causes = "the settings or the rules differ, lines are missing, or a server answered late"
            say(f"Seed {seed} has pictures for only {len(rows):,} of {len(lines):,} decisions: {causes}.")
        yield from (picture for _, picture in zip(rows, game.pictures(seed, rows) or (), strict=False))


def _png(picture: Picture) -> bytes:
    content = io.BytesIO()
    Image.fromarray(picture).save(content, "PNG")
    return content.getvalue()


def draw_recording(
    lines: Sequence[Recorded], named: GameLike | None, settings: Mapping[str, Any]
) -> tuple[list[str | None], dict[str, bytes]]:
    """Each line's file name, if it has a picture, and the files. A name is a hash, so equal pictures share a file."""
    names: list[str | None] = []
    files: dict[str, bytes] = {}
    with progress_bar("draw", len(lines), unit="decision") as bar:
        for _, group in groupby(lines, key=lambda line: line.seed):
            game_lines = list(group)
            end = len(names) + len(game_lines)
            for picture in _pictures(game_lines, named, settings):
                name = f"{hashlib.sha256(picture.tobytes()).hexdigest()[:16]}.png"
                if name not in files:
                    files[name] = _png(picture)
                names.append(name)
            names += [None] * (end - len(names))
            bar.update(len(game_lines))
    return names, files
