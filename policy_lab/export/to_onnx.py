"""A model as ONNX, with its scaling inside, checked against the runtime."""

import json
import logging
import warnings
from typing import Any

import numpy as np
import onnx
import onnxruntime
import onnxscript  # noqa: F401 (torch's exporter needs it; a missing one should fail here, plainly)
import torch

from policy_lab.network import PolicyModule
from structured_policy import ModelError, Policy, Schema

TOLERANCE = 1e-5
_OPSET = 18


def made_up_facts(schema: Schema, batch: int, options: int, rng: np.random.Generator) -> Any:
    """Raw float32 facts (batch, options, facts) that cover each fact's range, a little beyond it, and its absence."""
    columns = []
    for fact in schema.facts:
        size = (batch, 1 if fact.source == "shared" else options)
        spans = [(each.low, each.high) for each in schema.inputs if each.fact == fact.name] or [(0, 1)]
        low, high = np.min(spans), np.max(spans)
        values = rng.uniform(low, high + (high - low) / 10, size)
        if fact.type != "number":
            values = np.floor(rng.uniform(0, len(fact.categories) or 2, size))
        if fact.nullable or not fact.required:
            values[rng.random(size) < 0.3] = np.nan
        columns.append(np.broadcast_to(values, (batch, options)))
    return np.stack(columns, -1).astype(np.float32)


def largest_difference(policy: Policy, content: bytes) -> float:
    """Between the file's probabilities and the runtime's, over several shapes and masks."""
    session, rng = onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"]), np.random.default_rng(0)
    differences = []
    for batch, options in ((1, 1), (1, 3), (64, 4), (5, 40)):
        facts, legal = made_up_facts(policy.schema, batch, options, rng), rng.random((batch, options)) < 0.7
        legal[:, -1] = True
        [exported] = session.run(None, {"facts": facts, "legal": legal})
        for rows, mask, found in zip(facts, legal, exported, strict=True):
            scores = policy.forward(policy.schema.scale(rows[mask])).astype(np.float64)
            expected = np.zeros(options)
            expected[mask] = np.exp(scores - np.logaddexp.reduce(scores))
            differences.append(np.abs(found - expected).max())
    return float(np.max(differences))


def _trace(policy: Policy) -> onnx.ModelProto:
    example = (torch.zeros(2, 3, len(policy.schema.facts)), torch.ones(2, 3, dtype=torch.bool))
    axes = {0: "batch", 1: "options"}
    logger = logging.getLogger("torch.onnx")
    level = logger.level
    logger.setLevel(logging.ERROR)  # it lists every optional package that is absent
    try:
        with warnings.catch_warnings(action="ignore"):
            program = torch.onnx.export(
                PolicyModule(policy).eval(),
                example,
                input_names=["facts", "legal"],
                output_names=["probabilities"],
                dynamic_shapes=(axes, axes),
                opset_version=_OPSET,
                verbose=False,
            )
    finally:
        logger.setLevel(level)
    assert program is not None
    return program.model_proto


def to_onnx(policy: Policy) -> bytes:
    model = _trace(policy)
    graph = model.graph
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer):
        del part.metadata_props[:]  # the exporter's notes hold stack traces, and so this machine's paths
    facts = policy.schema.facts
    metadata = {
        "facts": [fact.name for fact in facts],
        "categories": {fact.name: fact.categories for fact in facts if fact.categories},
        "schema": policy.schema.to_json(),
    }
    onnx.helper.set_model_props(model, {key: json.dumps(value) for key, value in metadata.items()})
    content = model.SerializeToString()
    if not (difference := largest_difference(policy, content)) <= TOLERANCE:
        raise ModelError(
            f"the export differs from the runtime by {difference:.2g}, past {TOLERANCE}; nothing was written"
        )
    return content
