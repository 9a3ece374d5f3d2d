"""What a user would write instead: the same checks and weights, on torch. As a script, it answers one request."""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import torch

from policy_lab.network import OptionScorer
from structured_policy import Policy

torch.set_num_threads(1)
POLICY = Policy.from_pretrained("pacman")
NETWORK = OptionScorer.from_policy(POLICY).eval()


@torch.inference_mode()
def decide(request: Any) -> dict[str, Any]:
    names, rows = POLICY.schema.read(request)
    inputs = torch.from_numpy(POLICY.schema.scale(np.array(rows, float)))
    odds = NETWORK(inputs, torch.ones(len(names), dtype=torch.bool)).softmax(-1).tolist()
    return {"choice": names[odds.index(max(odds))], "probabilities": dict(zip(names, odds, strict=True))}


def fastapi_app() -> Any:
    from fastapi import FastAPI, Request
    from fastapi.responses import JSONResponse

    app = FastAPI()

    @app.post("/v1/systemone")
    async def systemone(request: Request) -> JSONResponse:
        return JSONResponse(
            {"model": "pacman", "answers": {"move": {"type": "choice", **decide(await request.json())}}}
        )

    return app


if __name__ == "__main__":
    print(json.dumps(decide(json.loads(Path(sys.argv[1]).read_bytes()))))
