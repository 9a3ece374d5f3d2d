"""What a model remembers of the recordings that it learnt from, and how one model holds several games.

A model of one game has `about["recording"]` and one sight. A model of several has `about["recordings"]`, a sight for
each, and a shared fact that names the game. Fixing that fact gives an ordinary model of one game.
"""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, NamedTuple

import msgspec
import numpy as np
import safetensors.numpy

from oracle.sight.sight import Sight
from oracle.sight.stalls import StallBreaker
from structured_policy import SIGHT_FILE, Input, ModelError, Policy, Schema, fold, shown, suggest

GAME_FACT = "game"
ONE_GAME = "recording"
SEVERAL_GAMES = "recordings"


class Recorded(msgspec.Struct, frozen=True):
    """One game's."""

    game: str
    keys: tuple[str, ...]  # that its options hold
    rate: Annotated[float, msgspec.Meta(gt=0, le=1000)]  # decisions a second
    frames_per_decision: Annotated[int, msgspec.Meta(ge=1)]
    region: tuple[int, int, int, int] | None  # left, top, width and height on the screen
    reaction_ms: Annotated[float, msgspec.Meta(ge=0, le=10_000)]  # by which its labels were moved earlier
    longest_still: Annotated[int, msgspec.Meta(ge=0)]  # decisions for which its picture did not change
    appearance: dict[str, Any]  # its colours, by which `play` tells that the game is still on the screen
    takes: tuple[str, ...] = ()  # the fingerprints of those that it learnt from

    @classmethod
    def of(cls, policy: Policy) -> "Recorded | None":
        """None for a model that did not learn from a recording of one game."""
        return _checked(policy.about[ONE_GAME], cls) if ONE_GAME in policy.about else None

    def stall_breaker(self) -> StallBreaker:
        return StallBreaker(self.rate, self.longest_still)


def _checked(stored: Any, kind: Any) -> Any:
    try:
        return msgspec.convert(stored, kind)
    except msgspec.ValidationError as error:
        raise ModelError(f"what the model keeps of its recording is damaged ({error}); fetch the model again") from None


def recorded_games(policy: Policy) -> list[Recorded]:
    """Empty for a model that did not learn from recordings."""
    if SEVERAL_GAMES in policy.about:
        return _checked(policy.about[SEVERAL_GAMES], Annotated[list[Recorded], msgspec.Meta(min_length=1)])
    return list(filter(None, [Recorded.of(policy)]))


def _as_json(recorded: Recorded) -> dict[str, Any]:
    return msgspec.json.decode(msgspec.json.encode(recorded))


def with_games(policy: Policy, about: Mapping[str, Any], games: Sequence[tuple[Recorded, Sight]]) -> Policy:
    """The model with what it must keep of these games."""
    stored = [_as_json(recorded) for recorded, _ in games]
    files = [sight.files() for _, sight in games]
    if len(games) == 1:
        return Policy(policy.schema, policy.weights, {**about, ONE_GAME: stored[0]}, files[0])
    sights = {str(number): np.frombuffer(each[SIGHT_FILE], np.uint8) for number, each in enumerate(files)}
    companions = {**files[0], SIGHT_FILE: safetensors.numpy.save(sights)}
    return Policy(policy.schema, policy.weights, {**about, SEVERAL_GAMES: stored}, companions)


class GameInputs(NamedTuple):
    """The part of a model's inputs that one game gives. The others are constant in that game."""

    schema: Schema  # that sight's facts, and these inputs
    columns: list[int]  # of the model's inputs
    object_columns: list[int]
    constants: np.ndarray  # (the model's inputs,): all 0, but for the one that names this game among several


def _given_inputs(inputs: Sequence[Input], sight: Sight) -> list[int]:
    facts = {fact.name: fact for fact in (*sight.schema.facts, *sight.schema.object_facts)}
    return [
        column
        for column, each in enumerate(inputs)
        if each.fact in facts and each.category in (None, *facts[each.fact].categories)
    ]


def game_inputs(model: Schema, game: str, sight: Sight) -> GameInputs:
    columns = _given_inputs(model.inputs, sight)
    object_columns = _given_inputs(model.object_inputs, sight)
    schema = Schema(
        sight.schema.facts,
        [model.inputs[column] for column in columns],
        [GAME_FACT] if any(fact.name == GAME_FACT for fact in model.facts) else [],
        sight.schema.object_facts,
        [model.object_inputs[column] for column in object_columns],
    )
    constants = [((each.fact, each.category) == (GAME_FACT, game)) / each.scale for each in model.inputs]
    return GameInputs(schema, columns, object_columns, np.array(constants, np.float32))


def _weights_for(policy: Policy, inputs: GameInputs) -> dict[str, np.ndarray]:
    """The first layers lose the columns that are always 0, and the game's own column joins their biases."""
    weights = dict(policy.weights)
    embed = weights["embed.weight"]
    weights["embed.bias"] = weights["embed.bias"] + embed[:, : len(inputs.constants)] @ inputs.constants
    weights["embed.weight"] = np.hstack([embed[:, inputs.columns], embed[:, len(policy.schema.inputs) :]])
    own, shared = np.hsplit(weights["object_embed.weight"], [len(policy.schema.object_inputs)])
    is_given = np.isin(policy.schema.shared_inputs, inputs.columns)
    weights["object_embed.bias"] = weights["object_embed.bias"] + shared @ inputs.constants[policy.schema.shared_inputs]
    weights["object_embed.weight"] = np.hstack([own[:, inputs.object_columns], shared[:, is_given]])
    return weights


def _files_for(policy: Policy, number: int) -> dict[str, bytes]:
    try:
        sight = safetensors.numpy.load(policy.companions[SIGHT_FILE])[str(number)].tobytes()
    except (safetensors.SafetensorError, KeyError, TypeError) as error:
        raise ModelError(f"the model's {SIGHT_FILE} is damaged ({error}); fetch the model again") from None
    return {**policy.companions, SIGHT_FILE: sight}


def for_game(policy: Policy, game: str | None) -> Policy:
    """The model as it plays one of its games. A model of one game is that already, whatever the game is called."""
    if SEVERAL_GAMES not in policy.about:
        return policy
    games = recorded_games(policy)
    names = [each.game for each in games]
    if game is None:
        raise ModelError(f"this model plays several games; name one of them: {', '.join(names)}")
    if fold(game) not in map(fold, names):
        raise ModelError(f"this model has no game {shown(game)}; {suggest(game, names)}")
    number = list(map(fold, names)).index(fold(game))
    files = _files_for(policy, number)
    inputs = game_inputs(policy.schema, names[number], Sight.from_files(files))
    about = {key: value for key, value in policy.about.items() if key != SEVERAL_GAMES}
    return Policy(inputs.schema, _weights_for(policy, inputs), {**about, ONE_GAME: _as_json(games[number])}, files)


def name_among(policy: Policy, *spellings: str) -> str:
    """What a model calls a game. One that is named for its folder, such as `pong`, is also `atari:Pong`."""
    names = {fold(each.game): each.game for each in recorded_games(policy)}
    tried = [*map(fold, spellings), *(fold(each).rpartition(":")[2] for each in spellings)]
    return next((names[each] for each in tried if each in names), spellings[0])


def game_facts(policy: Policy) -> dict[str, str]:
    """What a request that was made for the result of `for_game` needs, for the whole model to answer it alike."""
    recorded = Recorded.of(policy)
    return {GAME_FACT: recorded.game} if recorded and GAME_FACT in policy.schema.ignored else {}
