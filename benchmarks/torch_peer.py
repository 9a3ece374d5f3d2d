"""What a user would write instead: the same checks and weights, on torch. As a script, it answers one request."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

from policy_lab.network import OptionScorer
from structured_policy import Policy

torch.set_num_threads(1)


def as_answer(names: list[str], probabilities: list[float]) -> dict[str, Any]:
    choice = names[probabilities.index(max(probabilities))]
    return {"choice": choice, "probabilities": dict(zip(names, probabilities, strict=True))}


def decider(policy: Policy) -> Callable[[Any], dict[str, Any]]:
    network = OptionScorer.from_policy(policy).eval()
    schema = policy.schema

    @torch.inference_mode()
    def decide(request: Any) -> dict[str, Any]:
        question = schema.read(request)
        inputs = torch.from_numpy(schema.scale(question.rows))
        objects = torch.from_numpy(schema.scale_objects(question.objects)) if schema.has_objects else None
        scores = network(inputs, torch.ones(len(inputs), dtype=torch.bool), objects)
        return as_answer(question.names, scores.softmax(-1).tolist())

    return decide


def fastapi_app() -> Any:
    from fastapi import FastAPI, Request
    from fastapi.responses import JSONResponse

    app = FastAPI()
    decide = decider(Policy.from_pretrained("pacman"))

    @app.post("/v1/systemone")
    async def systemone(request: Request) -> JSONResponse:
        return JSONResponse(
            {"model": "pacman", "answers": {"move": {"type": "choice", **decide(await request.json())}}}
        )

    return app


if __name__ == "__main__":
    print(json.dumps(decider(Policy.from_pretrained("pacman"))(json.loads(Path(sys.argv[1]).read_bytes()))))
