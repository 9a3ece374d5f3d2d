"""Plays a game through sight: its rules, rewards and options stay, and an observer gives the facts."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import count, starmap
from typing import Any, Self

import numpy as np

from oracle import seeds
from oracle.clock import Clocked
from oracle.contract import Game, Picture, Rewind, World, bookmark
from oracle.errors import GameError, exit_as_error
from oracle.play.arena import new_world
from oracle.play.question import Question, ask, new_question
from oracle.schema import NAME_COLUMN, Array
from oracle.sight.base import BaseObserver, Seen
from oracle.sight.detector import Detector
from oracle.sight.drawing import with_boxes, with_flickering
from oracle.sight.learning import Moment, learn_sight
from oracle.sight.observer import new_observer
from oracle.sight.recipes import screen_recipes
from oracle.sight.schema import fact_notes
from oracle.sight.sight import Sight
from structured_policy import RequestError, Schema

_WATCHED_DECISIONS = 4000
_WATCHED_PIXELS = 400_000_000  # so a game with large pictures is watched for fewer decisions
_FEWEST_WATCHED = 1000
_FEWEST_GAMES = 5
_SWITCH = 0.3  # the chance of another random option; one that is held shows what it does
_RULE_SHARE = 0.7  # of the decisions in every second game, since a rule gets further than chance does


def _frames(game: Game, world: World) -> Sequence[Picture]:
    frames = game.latest_frames(world)
    if frames is None:
        raise GameError(f"{game.name} has no picture to see; leave out --see screen, or give the game a render()")
    return frames


class _Watcher:
    """Plays a game at random on training seeds, for sight to learn from."""

    def __init__(self, game: Game) -> None:
        self._game = game
        self._world = new_world(game)
        self._question = new_question(game)
        self._left = 0

    def takes(self) -> Iterator[Iterator[Moment]]:
        self._world.start(seeds.TRAINING[0])
        pixels = np.size(_frames(self._game, self._world)[-1]) // 3
        decisions = int(np.clip(_WATCHED_PIXELS // max(pixels, 1), _FEWEST_WATCHED, _WATCHED_DECISIONS))
        self._left = decisions
        for number in count():
            if self._left <= 0:
                return
            yield self._take(seeds.TRAINING[number], decisions // _FEWEST_GAMES, number % 2 and self._game.rule_names)

    def _take(self, seed: int, most: int, has_rule: object) -> Iterator[Moment]:
        game, world = self._game, self._world
        rng = np.random.default_rng(seed)
        world.start(seed)
        held = played = None
        self._left -= 1
        for _ in range(most):
            if world.ended():
                return
            legal = ask(world, self._question)
            names = [game.options[int(index)] for index in self._question.facts[:legal, NAME_COLUMN]]
            yield Moment(_frames(game, world), played)
            if held not in names or rng.random() < _SWITCH:
                held = names[rng.integers(legal)]
            # A rule answers to what it sees, so its choices say nothing of which thing they move.
            played = None if has_rule and rng.random() < _RULE_SHARE else held
            world.play(world.rule(self._question.facts, legal) if played is None else names.index(played))
            self._left -= 1


class _Learner:
    """Learns a game's sight when it is first needed, once for all the variants of that game."""

    def __init__(self, game: Game, sight: Sight | None, detector: Detector | None) -> None:
        self._game = game
        self._sight = sight
        self._detector = detector

    def sight(self) -> Sight:
        if self._sight is None:
            try:
                with exit_as_error(self._game.name):
                    self._sight = learn_sight(_Watcher(self._game).takes, self._game.options, self._detector)
            except RequestError as error:
                raise GameError(f"{self._game.name}: {error}") from None
        return self._sight


class ScreenWorld:
    def __init__(self, game: Game, sight: Sight, *, is_blind: bool = False) -> None:
        """A blind one serves the rule in a search, which reads the game's own facts."""
        self._game = game
        self._sight = sight
        self._is_blind = is_blind
        self._world = new_world(game)
        self._question = new_question(game)
        self._options: Array = np.zeros(0)
        self._has_looked = False
        self.observer: BaseObserver

    def start(self, seed: int) -> None:
        self._world.start(seed)
        self.observer = new_observer(self._sight)
        self._has_looked = False

    def ask(self, facts: Array) -> int:
        """The same question may be asked twice, but is looked at once."""
        if not self._has_looked:
            self._read_options()
            self._has_looked = True
            try:
                if not self._is_blind:
                    self.observer.look(self.latest_frames())
            except RequestError as error:
                raise GameError(f"{self._game.name}: {error}") from None
        offered = self._offered()
        if not self._is_blind:
            self.observer.write_options(facts, offered)
        return len(offered)

    def _read_options(self) -> None:
        self._options = self._question.facts[: ask(self._world, self._question), NAME_COLUMN]

    def _offered(self) -> np.ndarray:
        """The player's options, as indices into the sight's."""
        return self._options

    def latest_frames(self) -> Sequence[Picture]:
        return _frames(self._game, self._world)

    @property
    def own_question(self) -> Question:
        """The last question, in the game's own facts."""
        return self._question

    def delay(self, milliseconds: float) -> None:
        if isinstance(self._world, Clocked):
            self._world.delay(milliseconds)

    def see(self, objects: Array) -> int:
        if self._is_blind:
            return 0
        rows = self.observer.objects
        objects[: len(rows)] = rows
        return len(rows)

    def play(self, option: int) -> float:
        if not self._is_blind:
            self.observer.note_played(int(self._options[option]))
        self._has_looked = False
        return self._world.play(option)

    def branch(self, twin: "ScreenWorld", stream: int, horizon: int) -> None:
        self._world.branch(twin._world, stream, horizon)
        twin._has_looked = self._has_looked
        if self._has_looked:
            twin._read_options()
        if not twin._is_blind:
            twin.observer = self.observer.copy()

    def bookmark(self) -> Rewind | None:
        rewind_game = bookmark(self._world)
        if rewind_game is None:
            return None
        observer = self.observer.copy()
        has_looked = self._has_looked

        def rewind() -> None:
            rewind_game()
            self.observer = observer.copy()
            self._has_looked = has_looked
            if has_looked:
                self._read_options()

        return rewind

    def rule(self, facts: Array, count: int) -> int:
        return self._world.rule(self._question.facts, count)

    def ended(self) -> bool:
        return self._world.ended()

    def truncated(self) -> bool:
        return self._world.truncated()

    def time(self) -> int:
        return self._world.time()

    def report(self, totals: Array) -> None:
        self._world.report(totals)

    def failures(self) -> int:
        return self._world.failures()

    def outlook(self) -> float:
        return self._world.outlook()


class OnScreen(Game):
    """A game as a player meets it through sight. It keeps the game's name and settings."""

    sees_screen = True

    def __init__(self, game: Game, sight: Sight | None = None, detector: Detector | None = None) -> None:
        """With no sight, it learns one, whose finder is `detector` if that is given."""
        if not game.options:
            raise GameError(f"{game.name} names its options as it goes, which a picture cannot show; declare them")
        if sight:
            self._check_options(game, sight)
        self.game = game.for_screen()
        self._learner = _Learner(self.game, sight, detector)
        self.detector = detector
        for name in ("name", "version", "totals", "horizon", "failure_cost", "rule_names", "pictures_per_second"):
            setattr(self, name, getattr(game, name))
        self.evaluation_games = game.evaluation_games
        self.settings = game.settings
        vars(self).update(
            declared_settings=game.declared_settings,
            published=game.published,
            instructions=game.instructions,
            option_notes=game.option_notes,
            phase_total=game.phase_total,
            failure_totals=game.failure_totals,
            option_keys=game.option_keys,
            recipes=screen_recipes(game),
        )

    def _check_options(self, game: Game, sight: Sight) -> None:
        if sight.options != game.options:
            raise GameError(
                f"the model plays {', '.join(sight.options)}, but {game.name} has {', '.join(game.options)}"
            )

    @property
    def sight(self) -> Sight:
        return self._learner.sight()

    @property
    def schema(self) -> Schema:  # type: ignore[override]
        return self.sight.schema

    @property
    def fact_notes(self) -> Mapping[str, str]:  # type: ignore[override]
        return fact_notes(self.sight)

    @property
    def options(self) -> tuple[str, ...]:
        return self.game.options

    @property
    def object_limit(self) -> int:
        return self.sight.most_objects

    def model_files(self) -> dict[str, bytes]:
        return self.sight.files()

    def __getstate__(self) -> dict[str, Any]:
        self._learner.sight()  # or each worker would learn it anew
        return vars(self)

    def changed(self, **settings: Any) -> Self:
        changed = object.__new__(type(self))
        vars(changed).update(vars(self), game=self.game.changed(**settings), variety=())
        changed.settings = changed.game.settings
        return changed

    def new_world(self) -> ScreenWorld:
        return ScreenWorld(self.game, self.sight)

    def new_rule_world(self) -> World:
        return ScreenWorld(self.game, self.sight, is_blind=True)

    def latest_frames(self, world: Any) -> Sequence[Picture]:
        return world.latest_frames()

    def pictures(self, seed: int, choices: Sequence[int]) -> Iterator[Picture]:
        """With the boxes of what was seen."""
        return starmap(with_boxes, self.views(seed, choices))

    def views(self, seed: int, choices: Sequence[int]) -> Iterator[tuple[Picture, list[Seen]]]:
        """The picture before each of these rows is played, and at the end, with what was seen in it."""
        world = self.new_world()
        facts = new_question(self).facts
        world.start(seed)
        for choice in [*choices, None]:
            if world.ended():
                world.observer.look(world.latest_frames())
            else:
                world.ask(facts)
            seen = world.observer.seen()
            yield with_flickering(world.latest_frames(), seen, self.sight.background), seen
            if choice is not None:
                world.play(choice)
