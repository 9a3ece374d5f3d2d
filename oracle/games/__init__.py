"""Finds a game by its name. Each built-in one is a folder here and one line below."""

import tomllib
from collections.abc import Mapping
from importlib import import_module
from inspect import isabstract
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oracle.contract import Game
from oracle.errors import GameError, exit_as_error
from oracle.importing import find_attribute
from oracle.settings import Setting
from structured_policy import SIGHT_FILE, Policy, fold, shown, suggest

if TYPE_CHECKING:
    from oracle.sight.detector import DetectorLike

REGISTRY = {
    "boss": "oracle.games.boss.game:Boss",
    "flappy": "oracle.games.flappy.game:Flappy",
    "pacman": "oracle.games.pacman.game:Pacman",
    "platformer": "oracle.games.platformer.game:Platformer",
    "racing": "oracle.games.racing.game:Racing",
    "snake": "oracle.games.snake.game:Snake",
    "tetris": "oracle.games.tetris.game:Tetris",
    "tetris-keys": "oracle.games.tetris.keys_game:TetrisKeys",
}
# A name such as gym:CartPole-v1 gives what follows the colon to an adapter.
_ADAPTERS = {"gym": "oracle.adapters.gymnasium:GymGame", "atari": "oracle.adapters.atari:AtariGame"}
SEE = Setting("see", "facts", "what a player is given: the game's facts, or its screen", choices=("facts", "screen"))
_REQUIRED = ("name", "schema", "totals", "horizon")
_OPTIONAL = ("options", "settings", "recipes", "failure_cost", "max_decisions", "variety", "compiled", "instructions")

GameLike = str | Game | type[Game]


def read_recipes(beside: str) -> dict[str, Any]:
    """The recipes.toml beside a game's source file."""
    return tomllib.loads(Path(beside).with_name("recipes.toml").read_text(encoding="utf-8"))


def is_built_in(game: Game) -> bool:
    return type(game).__module__.startswith(f"{__name__}.")


def _adapter(name: object) -> str | None:
    return _ADAPTERS.get(fold(name).partition(":")[0]) if isinstance(name, str) and ":" in name else None


def game_type(name: str | type[Game]) -> type[Game]:
    """A built-in game, gym:ENV_ID, atari:NAME, module:Class, or the class itself."""
    found: Any = name
    if isinstance(name, str):
        if place := REGISTRY.get(fold(name)) or _adapter(name):
            module, _, attribute = place.partition(":")
            return getattr(import_module(module), attribute)
        if ":" not in name:
            others = "or module:Class, gym:ENV_ID or atari:NAME"
            raise GameError(f"unknown game {shown(name)}; {suggest(name, REGISTRY)} ({others})")
        found = find_attribute(name)
    if not (isinstance(found, type) and issubclass(found, Game)):
        raise GameError(f"{shown(name)} is not a game; make it a subclass of oracle.PlainGame")
    if isabstract(found):
        raise GameError(f"{found.__name__} lacks a method: write {', '.join(sorted(found.__abstractmethods__))}")
    return found


def _check_attributes(game: Game) -> None:
    kind = type(game).__name__
    if not hasattr(game, "settings"):
        raise GameError(f"{kind}.__init__ must take **settings and pass them to super().__init__")
    for name in _REQUIRED:
        if not hasattr(game, name):
            raise GameError(f"{kind} must declare its {name}")
    for name in (*_REQUIRED, *_OPTIONAL, "version"):
        if callable(getattr(type(game), name, None)):
            raise GameError(f"{kind}: every game has an attribute called {name!r}; rename the method {name}()")
    if not isinstance(game.name, str):
        raise GameError(f"{kind}: its name must be text, got {shown(game.name)}")


def _made(game: GameLike, settings: Mapping[str, Any]) -> Game:
    if isinstance(game, Game):
        made = game.changed(**settings) if settings else game
    else:
        kind: Any = game_type(game)
        arguments = [str(game).strip().partition(":")[2]] if _adapter(game) else []
        with exit_as_error(game if isinstance(game, str) else kind.__name__):
            made = kind(*arguments, **settings)
    if not made.sees_screen:
        _check_attributes(made)
    return made


def make_game(
    game: GameLike, *, see: str | None = None, detector: "DetectorLike | None" = None, **settings: Any
) -> Game:
    """With see="screen", a detector, or a game without facts, its players get what sight finds in its pictures."""
    made = _made(game, settings)
    see = None if see is None else SEE.checked(see)
    if see == "facts" and (made.sees_screen or not made.has_facts):
        raise GameError(f"{made.name} gives only pictures; leave out --see facts")
    if see == "facts" and detector is not None:
        raise GameError("a detector reads a game's pictures; leave out --see facts, or --detector")
    if detector is None and (made.sees_screen or (made.has_facts and see != "screen")):
        return made
    from oracle.sight.detector import as_detector
    from oracle.sight.playing import OnScreen

    found = None if detector is None else as_detector(detector)
    return OnScreen(made.game if isinstance(made, OnScreen) else made, detector=found)


def as_playing(game: Game, policy: Policy) -> Policy:
    """The model as it plays this game, if it has learnt several."""
    if SIGHT_FILE not in policy.companions:
        return policy
    from oracle.sight.recorded import SEVERAL_GAMES, for_game, name_among

    if SEVERAL_GAMES not in policy.about:
        return policy
    own_game = getattr(game, "game", game) if game.sees_screen else game
    return for_game(policy, name_among(policy, own_game.for_keys().name, game.name))


def as_seen_by(game: Game, policy: Policy) -> Game:
    """The game as a model sees it: through the model's own sight, if it has one."""
    if SIGHT_FILE not in policy.companions:
        if game.sees_screen:
            raise GameError(f"this model reads a game's facts, not the pictures of {game.name}; train one that does")
        return game
    from oracle.sight.by_keys import ByKeys
    from oracle.sight.detector import with_detector
    from oracle.sight.playing import OnScreen
    from oracle.sight.recorded import Recorded
    from oracle.sight.sight import Sight

    own_game = game.game if isinstance(game, OnScreen) else game
    recorded = Recorded.of(policy)
    sight = Sight.of(with_detector(policy, game.detector if isinstance(game, OnScreen) else None))
    return ByKeys(own_game, sight, recorded) if recorded else OnScreen(own_game, sight)
