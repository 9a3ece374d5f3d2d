"""Finds the player or the teacher that a user names."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from oracle.contract import Game
from oracle.games import as_playing, as_seen_by
from oracle.importing import find_attribute, is_attribute
from oracle.parallel.workers import Workers
from oracle.play.players import PlayerSpec, player_kinds
from oracle.play.teachers import FunctionTeacher, ModelTeacher, Teacher
from policy_lab.client import ServerTeacher, is_url
from policy_lab.outputs import PathLike, say
from structured_policy import SIGHT_FILE, ModelError, Policy, PolicyError, as_policy, fold, located, shown

TeacherName = str | Callable[..., Any]  # a function, module:function, a server's URL, or a model's name
PlayerName = PathLike | Policy | TeacherName


def is_function(player: PlayerName) -> bool:
    return callable(player) or (isinstance(player, str) and is_attribute(player) and not Path(player).exists())


def model_teacher(game: Game, name: str) -> ModelTeacher:
    try:
        policy = as_policy(name)
    except ModelError as error:
        kinds = "a URL (http:// or https://), module:function or a model"
        raise PolicyError(f"--teacher: expected {kinds}, got {shown(name)} ({error})") from None
    own_game = getattr(game, "game", game) if game.sees_screen else game
    if SIGHT_FILE in policy.companions or not own_game.has_facts:
        raise PolicyError("--teacher: a model teaches from a game's own facts, not from its pictures")
    with located(f"--teacher {name}"):
        return ModelTeacher(policy, own_game)


def find_teacher(game: Game, teacher: TeacherName, workers: Workers | None = None) -> Teacher:
    if is_url(teacher):
        return ServerTeacher(str(teacher), game)
    if isinstance(teacher, str) and not is_function(teacher):
        return model_teacher(game, teacher)
    function = find_attribute(teacher) if isinstance(teacher, str) else teacher
    found = FunctionTeacher(function, game)
    if workers and workers.cluster:
        workers.cluster.send(function)
    return found


def note_other_version(game: Game, made_for: Any, what: str) -> None:
    """`made_for` is a model's `about`, or a data set's manifest."""
    version = made_for.get("game_version", game.version)
    if made_for.get("game") == game.name and version != game.version:
        say(f"{what} was made for version {shown(version)} of {game.name}, which is now at version {game.version}.")


def identify_player(game: Game, player: PlayerName, workers: Workers | None = None) -> PlayerSpec:
    """A built-in player, a server, a function or a model."""
    if is_url(player):
        return ServerTeacher(str(player), game, timed=True)
    if callable(player) or is_function(player):
        return find_teacher(game, player if callable(player) else str(player), workers)
    if isinstance(player, str) and fold(player) in player_kinds(game):
        return fold(player)
    try:
        return as_policy(player)
    except ModelError as error:
        if not str(player).isalnum():
            raise
        raise ModelError(f"{error} (other players: {', '.join(player_kinds(game))}, or a URL)") from None


def find_player(game: Game, player: PlayerName, workers: Workers | None = None) -> tuple[Game, PlayerSpec]:
    """The player, and the game set up for it."""
    found = identify_player(game, player, workers)
    if not isinstance(found, Policy):
        return game, found
    note_other_version(game, found.about, "The model")
    policy = as_playing(game, found)
    return as_seen_by(game, policy).for_model(policy.schema), policy
