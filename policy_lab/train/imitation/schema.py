"""The schema of a model that learns from the recordings of one game or of several."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from oracle.sight.recorded import GAME_FACT
from oracle.sight.schema import LAST_ACTIONS
from oracle.sight.sight import Sight
from structured_policy import Fact, Input, Policy, Schema, fold

# A model that read its last actions would learn to repeat them, and never to begin one. No player can see the phase.
_NOT_READ = (*LAST_ACTIONS, "phase")


def _joined_facts(lists: list[tuple[Fact, ...]]) -> list[Fact]:
    """A fact that some game lacks may be left out of a request."""
    joined = []
    for name in dict.fromkeys(fact.name for facts in lists for fact in facts):
        versions = [fact for facts in lists for fact in facts if fact.name == name]
        categories = sorted({category for fact in versions for category in fact.categories}, key=fold)
        is_required = versions[0].required and len(versions) == len(lists)
        joined.append(versions[0]._replace(required=is_required, categories=tuple(categories)))
    return joined


def _joined_inputs(lists: Iterable[tuple[Input, ...]]) -> list[Input]:
    """Pictures differ in size, so of the inputs with one name the widest is kept."""
    joined: dict[str, Input] = {}
    for each in (each for inputs in lists for each in inputs if each.fact not in _NOT_READ):
        known = joined.setdefault(each.name, each)
        joined[each.name] = max(known, each, key=lambda one: one.high - one.low)
    return list(joined.values())


def imitation_schema(sights: Mapping[str, Sight]) -> Schema:
    schemas = [sight.schema for sight in sights.values()]
    inputs = _joined_inputs(schema.inputs for schema in schemas)
    object_inputs = _joined_inputs(schema.object_inputs for schema in schemas)
    if len(schemas) == 1:
        return Schema(schemas[0].facts, inputs, object_facts=schemas[0].object_facts, object_inputs=object_inputs)
    game = Fact(GAME_FACT, "shared", "category", categories=tuple(sights))
    games = [
        Input(f"{GAME_FACT}_is_{name}", GAME_FACT, scale=0.25, transform="equals", category=name) for name in sights
    ]
    return Schema(
        [*_joined_facts([schema.facts for schema in schemas]), game],
        inputs + games,
        object_facts=_joined_facts([schema.object_facts for schema in schemas]),
        object_inputs=object_inputs,
    )


def _columns_for(weight: np.ndarray, old: Sequence[Input], new: Sequence[Input]) -> np.ndarray:
    """A first layer's weights for the `new` inputs, where it had the `old` ones."""
    columns = {each: column for column, each in enumerate(old)}
    return np.pad(weight, ((0, 0), (0, 1)))[:, [columns.get(each, -1) for each in new]]


def _read_by_objects(schema: Schema) -> list[Input]:
    return [*schema.object_inputs, *(schema.inputs[column] for column in schema.shared_inputs)]


def with_schema(policy: Policy, schema: Schema) -> Policy:
    """The same network, with weights of 0 for any input that is new, as a new option's is."""
    own, summary = np.hsplit(policy.weights["embed.weight"], [len(policy.schema.inputs)])
    objects = policy.weights["object_embed.weight"]
    first_layers = {
        "embed.weight": np.hstack([_columns_for(own, policy.schema.inputs, schema.inputs), summary]),
        "object_embed.weight": _columns_for(objects, _read_by_objects(policy.schema), _read_by_objects(schema)),
    }
    return Policy(schema, policy.weights | first_layers)
