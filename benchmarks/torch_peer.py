"""What a user would write instead: the same checks and weights, on torch. As a script, it answers one request."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch

from policy_lab.network import OptionScorer
from structured_policy import Policy

torch.set_num_threads(1)


def decider(policy: Policy) -> Callable[[Any], dict[str, Any]]:
    network = OptionScorer.from_policy(policy).eval()

    @torch.inference_mode()
    def decide(request: Any) -> dict[str, Any]:
        names, rows = policy.schema.read(request)
        inputs = torch.from_numpy(policy.schema.scale(np.array(rows, float)))
        odds = network(inputs, torch.ones(len(names), dtype=torch.bool)).softmax(-1).tolist()
        return {"choice": names[odds.index(max(odds))], "probabilities": dict(zip(names, odds, strict=True))}

    return decide


def fastapi_app() -> Any:
    from fastapi import FastAPI, Request
    from fastapi.responses import JSONResponse

    app, decide = FastAPI(), decider(Policy.from_pretrained("pacman"))

    @app.post("/v1/systemone")
    async def systemone(request: Request) -> JSONResponse:
        return JSONResponse(
            {"model": "pacman", "answers": {"move": {"type": "choice", **decide(await request.json())}}}
        )

    return app


if __name__ == "__main__":
    print(json.dumps(decider(Policy.from_pretrained("pacman"))(json.loads(Path(sys.argv[1]).read_bytes()))))
