"""A model as ONNX, with its scaling inside, checked against the runtime."""

import json
import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import onnx
import onnxruntime
import onnxscript  # noqa: F401 (torch's exporter needs it; a missing one should fail here, plainly)
import torch

from policy_lab.network import PolicyModule
from structured_policy import Fact, Input, ModelError, Policy, Schema

TOLERANCE = 1e-5  # between the graph and the runtime, on the same numbers
_TOLERANCE_OF_SCORES = 2e-7  # float32 rounds large scores by more: this share of the largest
ROUNDING_TOLERANCE = 1e-4  # how far rounding the facts to float32 may move a probability
_OPSET = 18
_PROBE_SHAPES = ((1, 1, 0), (1, 3, 1), (256, 4, 6), (5, 40, 50))  # decisions, options, objects

Feed = dict[str, Any]  # the graph's inputs by name, which are also the arguments of `Policy.probabilities`


def _made_up_numbers(each: Input, size: tuple[int, int], rng: np.random.Generator) -> Any:
    """Around the input's centre, where the model tells values apart, and in some decisions over its whole range."""
    usual = rng.normal(each.center, abs(each.scale), size)
    if each.transform == "asinh":
        usual = np.sinh(usual.clip(-80, 80))
    # A range may be all but open, and far outside the data no two roundings agree.
    low = max(each.low, usual.min() - 10 * np.ptp(usual))
    high = min(each.high, usual.max() + 10 * np.ptp(usual))
    anywhere = low + (high - low) * rng.uniform(0, 1.1, size)
    return np.where(rng.random((size[0], 1)) < 0.25, anywhere, usual)


def _made_up_rows(
    facts: Sequence[Fact], inputs: Sequence[Input], decisions: int, rows: int, rng: np.random.Generator
) -> Any:
    """Raw float64 facts (decisions, rows, facts), some of them absent."""
    table = np.empty((decisions, rows, len(facts)))
    input_of = {each.fact: each for each in reversed(inputs)}
    for column, fact in enumerate(facts if rows else ()):
        size = (decisions, 1 if fact.source == "shared" else rows)
        if fact.type == "number":
            values = _made_up_numbers(input_of.get(fact.name, Input("", "")), size, rng)
        else:
            values = rng.integers(len(fact.categories) or 2, size=size).astype(float)
        if fact.nullable or not fact.required:
            values[rng.random(size) < 0.3] = np.nan
        table[..., column] = values
    return table


def _probes(schema: Schema) -> Iterator[Feed]:
    rng = np.random.default_rng(0)
    for decisions, options, objects in _PROBE_SHAPES:
        legal = rng.random((decisions, options)) < 0.7
        legal[:, -1] = True
        feed = {"facts": _made_up_rows(schema.facts, schema.inputs, decisions, options, rng), "legal": legal}
        if schema.has_objects:
            feed["objects"] = _made_up_rows(schema.object_facts, schema.object_inputs, decisions, objects, rng)
            feed["present"] = rng.random((decisions, objects)) < 0.7
        yield feed


def _cast(feed: Feed, dtype: type) -> Feed:
    return {name: array if array.dtype == bool else array.astype(dtype) for name, array in feed.items()}


def _rounding_effect(policy: Policy) -> float:
    """How far probabilities move when the facts are rounded to float32, as a date in seconds would be by a minute."""
    changes = [
        policy.probabilities(**feed) - policy.probabilities(**_cast(feed, np.float32))
        for feed in _probes(policy.schema)
    ]
    return float(np.max([np.abs(change).max() for change in changes]))


def _tolerance(policy: Policy) -> float:
    schema = policy.schema
    largest = 0.0
    for feed in _probes(schema):
        objects = schema.scale_objects(feed["objects"]) if schema.has_objects else None
        scores = policy.forward(schema.scale(feed["facts"]), objects, feed.get("present"))
        largest = max(largest, float(np.abs(scores).max()))
    return max(TOLERANCE, _TOLERANCE_OF_SCORES * largest)


def _largest_difference(policy: Policy, content: bytes, dtype: type) -> float:
    """Between the file's probabilities and the runtime's, over several shapes and masks."""
    session = onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"])
    feeds = [_cast(feed, dtype) for feed in _probes(policy.schema)]
    return float(np.max([np.abs(session.run(None, feed)[0] - policy.probabilities(**feed)).max() for feed in feeds]))


@contextmanager
def _quiet_exporter() -> Iterator[None]:
    """It lists every optional package that is absent, and every constant that it does not fold."""
    levels = {logger: logger.level for logger in map(logging.getLogger, ("torch.onnx", "onnxscript"))}
    for logger in levels:
        logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)


def _trace(policy: Policy, dtype: type) -> onnx.ModelProto:
    schema = policy.schema
    example: Feed = {"facts": np.zeros((2, 3, len(schema.facts)), dtype), "legal": np.ones((2, 3), bool)}
    axes = [{0: "batch", 1: "options"}] * 2
    if schema.has_objects:
        example |= {"objects": np.zeros((2, 4, len(schema.object_facts)), dtype), "present": np.ones((2, 4), bool)}
        axes += [{0: "batch", 1: "objects"}] * 2
    with _quiet_exporter():
        program = torch.onnx.export(
            PolicyModule(policy).eval(),
            tuple(map(torch.from_numpy, example.values())),
            input_names=list(example),
            output_names=["probabilities"],
            dynamic_shapes=tuple(axes),
            opset_version=_OPSET,
            verbose=False,
        )
    assert program is not None
    return program.model_proto


def _metadata(schema: Schema) -> dict[str, Any]:
    metadata = {
        "facts": [fact.name for fact in schema.facts],
        "categories": {fact.name: fact.categories for fact in schema.facts if fact.categories},
        "schema": schema.to_json(),
    }
    if schema.has_objects:
        metadata["object_facts"] = [fact.name for fact in schema.object_facts]
        metadata["object_categories"] = {fact.name: fact.categories for fact in schema.object_facts if fact.categories}
    return metadata


def _serialised(policy: Policy, dtype: type) -> bytes:
    model = _trace(policy, dtype)
    graph = model.graph
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer):
        del part.metadata_props[:]  # the exporter's notes hold stack traces, and so this machine's paths
    onnx.helper.set_model_props(model, {key: json.dumps(value) for key, value in _metadata(policy.schema).items()})
    return model.SerializeToString()


def to_onnx(policy: Policy) -> tuple[bytes, type]:
    """The file, and the type of its facts: float32, or float64 where that would change the answers."""
    tolerance = _tolerance(policy)
    is_float32_enough = _rounding_effect(policy) <= max(ROUNDING_TOLERANCE, tolerance)
    dtypes = (np.float32, np.float64) if is_float32_enough else (np.float64,)
    for dtype in dtypes:
        content = _serialised(policy, dtype)
        difference = _largest_difference(policy, content, dtype)
        if difference <= tolerance:
            return content, dtype
    raise ModelError(f"the export differs from the runtime by {difference:.2g}; nothing was written")
