"""Prediction, from a cold start to a million decisions."""

import json
import os
import tempfile
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import cycle, islice
from operator import call
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import onnxruntime
import torch
import torch_peer
from measure import Row, best_of_turns, played_requests, process_cost

from oracle import CompiledPolicy
from policy_lab.export import export
from policy_lab.network import PolicyModule, fresh_policy
from structured_policy import Fact, Input, Policy, Schema

_GAMES = ("flappy", "pacman", "racing", "tetris")
_LEAST_DECISIONS = 100  # in a turn; one call after another library's would time the processor's cold caches
_CHUNK_ROWS = (2048, 8192, 32_768)  # the peers get whichever suits them best


def _made_up_model(option_facts: int, object_facts: int = 0) -> Policy:
    own = [f"fact{number}" for number in range(option_facts)]
    seen = [f"fact{number}" for number in range(object_facts)]
    facts = [Fact(name, "object") for name in seen]
    inputs = [Input(name, name, -3, 3) for name in seen]
    return fresh_policy(Schema(map(Fact, own), [Input(name, name, -3, 3) for name in own], (), facts, inputs), 0)


def _made_up_requests(schema: Schema, count: int, options: int, objects: int = 0) -> list[Any]:
    rng = np.random.default_rng(0)

    def draw(facts: Sequence[Fact]) -> dict[str, float]:
        return {fact.name: round(rng.normal(), 2) for fact in facts}

    states: list[Any] = [{"options": {f"item{n}": draw(schema.facts) for n in range(options)}} for _ in range(count)]
    for state in states if objects else ():
        state["objects"] = [draw(schema.object_facts) for _ in range(objects)]
    return [{"state": state} for state in states]


def _cases() -> Iterator[tuple[str, Policy, list[Any]]]:
    """Each game's model on its own play, and made-up requests of each size."""
    for name in _GAMES:
        yield name, Policy.from_pretrained(name), played_requests(1000, name)
    policy = _made_up_model(option_facts=8)
    for options in (2, 1000):
        yield f"{options:,} options", policy, _made_up_requests(policy.schema, 4000 // options + 4, options)
    policy = _made_up_model(option_facts=2, object_facts=8)
    yield "32 objects", policy, _made_up_requests(policy.schema, 500, options=4, objects=32)


def _session(policy: Policy) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    with tempfile.TemporaryDirectory() as folder:
        return onnxruntime.InferenceSession(export(Path(folder, "model.onnx"), model=policy), options)


def _onnx_decide(policy: Policy, session: Any, request: Any) -> dict[str, Any]:
    question = policy.schema.read(request)
    feed = {"facts": question.rows.astype(np.float32)[None], "legal": np.ones((1, len(question.rows)), bool)}
    if policy.schema.has_objects:
        feed["objects"] = question.objects.astype(np.float32)[None]
        feed["present"] = np.ones((1, len(question.objects)), bool)
    return torch_peer.as_answer(question.names, session.run(None, feed)[0][0].tolist())


def _each(function: Callable[[Any], object], items: list[Any]) -> Callable[[], object]:
    return lambda: deque(map(function, items), maxlen=0)


def cold_start() -> Iterator[Row]:
    ours = process_cost("predict_tiny.py", "--request", "example.json", repeats=9)
    peer = process_cost("benchmarks/torch_peer.py", "example.json")
    yield Row("predict_tiny.py, cold", ours[0], "the same on torch", peer[0], "s")
    yield Row("its peak memory", ours[1], "the same on torch", peer[1], "MB")
    bare = process_cost("-c", "import numpy")[0]
    for command in ("--help", "train --help", "evaluate --game pacman --player pacman"):
        yield Row(command, process_cost("-m", "policy_lab", *command.split())[0], "importing NumPy", bare, "s")
    yield from first_run()


def first_run() -> Iterator[Row]:
    """A new user's first command, with an empty cache of compiled code, and their second."""
    command = ("-m", "policy_lab", "evaluate", "--game", "pacman", "--player", "pacman")
    with tempfile.TemporaryDirectory() as cache, mock.patch.dict(os.environ, NUMBA_CACHE_DIR=cache):
        first, second = (process_cost(*command, repeats=1)[0] for _ in range(2))
    yield Row("the first evaluate --game pacman", first, "the second", second, "s")


def deciding() -> Iterator[Row]:
    """All four sides check the request with the same reader, whose own time is the last row of each case."""
    for name, policy, requests in _cases():
        compiled = CompiledPolicy(policy.schema, policy.weights)
        by_onnx = partial(_onnx_decide, policy, _session(policy))
        works = (policy.decide, torch_peer.decider(policy), compiled.decide, by_onnx, policy.schema.read)
        times = best_of_turns(*(_each(work, requests) for work in works), count=len(requests))
        yield Row(f"decide, {name}", times[0], "torch", times[1])
        yield Row(f"compiled decide, {name}", times[2], "ONNX Runtime", times[3])
        yield Row("the checks, which all four share", times[4], "compiled decide", times[2])


def _in_chunks(run: Callable[[Any, Any], Any], facts: Any, legal: Any, rows: int) -> Any:
    step = max(rows // legal.shape[1], 1)
    return np.concatenate([run(facts[at : at + step], legal[at : at + step]) for at in range(0, len(legal), step)])


def _array_rows(name: str, policy: Policy, requests: list[Any], sizes: tuple[int, ...]) -> Iterator[Row]:
    module = PolicyModule(policy).eval()
    session = _session(policy)
    checked = policy.schema.read_many(requests)
    counts = checked.counts
    legal = np.arange(counts.max()) < counts[:, None]
    facts = np.zeros((*legal.shape, len(policy.schema.facts)), np.float32)
    facts[legal] = checked.rows
    compiled = CompiledPolicy(policy.schema, policy.weights)
    peers = (
        torch.inference_mode()(lambda facts, legal: module(torch.from_numpy(facts), torch.from_numpy(legal)).numpy()),
        lambda facts, legal: session.run(None, {"facts": facts, "legal": legal})[0],
    )
    for size in sizes:
        batch = facts[np.arange(size) % len(facts)], legal[np.arange(size) % len(facts)]
        works = [partial(each.probabilities, *batch) for each in (compiled, policy)]
        works += [partial(_in_chunks, run, *batch, rows) for run in peers for rows in _CHUNK_ROWS]
        calls = max(_LEAST_DECISIONS // size, 1)
        works = [partial(_each(call, [work] * calls)) for work in works]
        times = best_of_turns(*works, count=size * calls, turns=1 if size > 100_000 else 7)
        by_torch, by_onnx = np.reshape(times[2:], (2, -1)).min(1).tolist()
        yield Row(f"{size:,} of {name}, compiled", times[0], "torch", by_torch)
        yield Row("", times[0], "ONNX Runtime", by_onnx)
        yield Row(f"{size:,} of {name}, NumPy only", times[1], "torch", by_torch)


def arrays() -> Iterator[Row]:
    for name, policy, requests in _cases():
        if not policy.schema.has_objects:
            yield from _array_rows(name, policy, requests, (1, 1000, 1_000_000) if name == "pacman" else (1000,))


def streams() -> Iterator[Row]:
    for name, policy, requests in _cases():
        lines = list(map(json.dumps, requests))
        compiled = CompiledPolicy(policy.schema, policy.weights)
        works = [partial(each.decide_many, requests) for each in (policy, compiled)]
        times = best_of_turns(*works, _each(json.loads, lines), count=len(lines))
        yield Row(f"decide_many, {name}", times[0], "json.loads alone", times[2])
        yield Row("the same, compiled", times[1], "json.loads alone", times[2])
    lines = [json.dumps(request) + "\n" for request in played_requests(20_000)]
    parsing = "import json, sys\nfor line in open(sys.argv[1]): json.loads(line)"
    with tempfile.TemporaryDirectory() as folder:
        for count in (100_000, 1_000_000):
            path = Path(folder, "requests.jsonl")
            with path.open("w") as file:
                file.writelines(islice(cycle(lines), count))
            seconds, memory = process_cost("predict_tiny.py", "--request", path, repeats=1)
            peer = process_cost("-c", parsing, path, repeats=1)[0]
            yield Row(f"{count:,} JSON lines, in {memory:.0f} MB", seconds, "json.loads alone", peer, "s")
