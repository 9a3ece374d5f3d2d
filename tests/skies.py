"""A schema with objects of every kind of fact, and requests for it."""

import numpy as np

from structured_policy import Fact, Input, Schema

SKY = Schema(
    [Fact("move", "name", "category", categories=("fire", "left", "right")), Fact("x", "shared"), Fact("room")],
    [
        Input("fire", "move", transform="equals", category="fire"),
        Input("x", "x", -50, 50, 0, 20),
        Input("room", "room", 0, 10, 5, 3),
    ],
    ["id"],
    [
        Fact("x", "object"),
        Fact("size", "object", minimum=0),
        Fact("kind", "object", "category", categories=("1", "rock", "ship")),
        Fact("near", "object", "boolean", required=False),
        Fact("speed", "object", nullable=True),
    ],
    [
        Input("x", "x", -50, 50, 0, 20),
        Input("size", "size", 0, 1000, 2, 2, transform="asinh"),
        Input("rock", "kind", transform="equals", category="rock"),
        Input("near", "near", absent=0.5),
        Input("speed", "speed", -5, 5, absent=-1),
    ],
)


def sky_object(rng):
    facts = {"x": rng.normal(0, 30), "size": int(rng.integers(40)), "kind": str(rng.choice(["1", "rock", "ship"]))}
    facts["speed"] = rng.normal() if rng.random() < 0.7 else None
    return facts | ({"near": bool(rng.integers(2))} if rng.random() < 0.5 else {})


def sky_request(rng, objects):
    moves = rng.permutation(["fire", "left", "right"])[: rng.integers(2, 4)]
    return {
        "x": rng.normal(0, 20),
        "objects": [sky_object(rng) for _ in range(objects)],
        "options": {str(move): {"room": rng.uniform(0, 10)} for move in moves},
    }


def padded(tables, dtype=np.float32):
    """Tables of several lengths as one array and its mask. The first row of each is padding."""
    counts = np.array([len(each) for each in tables])
    places = np.arange(counts.max() + 2)
    mask = (places > 0) & (places <= counts[:, None])
    batch = np.full((*mask.shape, tables[0].shape[1]), np.nan, dtype)
    batch[mask] = np.concatenate(tables)
    return batch, mask


def as_arrays(schema, requests, dtype=np.float32):
    """The arguments of `Policy.probabilities`, by name."""
    questions = list(map(schema.read, requests))
    arrays = dict(zip(("facts", "legal"), padded([each.rows for each in questions], dtype), strict=True))
    if schema.has_objects:
        arrays["objects"], arrays["present"] = padded([each.objects for each in questions], dtype)
    return arrays
