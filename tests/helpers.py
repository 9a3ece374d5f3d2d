import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
from hypothesis import strategies as st

from structured_policy import Fact, Input, Policy, Schema, tensor_shapes

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    def refusal(self):
        """The one line that bad input must give."""
        lines = [line for line in self.err.splitlines() if line.startswith("error: ")]
        assert self.status == 2 and len(lines) == 1 and "Traceback" not in self.err, self
        return lines[0]

    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    def lines(self):
        return [json.loads(line) for line in self.out.splitlines()]


def run_python(*arguments, cwd=ROOT, stdin=None, **env):
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, cwd=cwd, input=stdin, capture_output=True, text=True, env=os.environ | env)
    return Outcome(done.returncode, done.stdout, done.stderr)


def example():
    return json.loads((ROOT / "example.json").read_bytes())


def call(request=None, model="pacman"):
    """A state as the body that the game posts."""
    state = (request or example())["state"]
    question = {"type": "choice", "instructions": "Pick the next move.", "criteria": dict.fromkeys(state["options"])}
    return {"model": model, "state": state, "questions": {"move": question}}


def write_lines(path, values):
    path.write_text("".join(json.dumps(value) + "\n" for value in values))
    return path


def read_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def save_examples(page, folder):
    """A block of Python that starts with a file's name is that file."""
    for name, code in re.findall(r"(?s)```python\n# (\w+\.py)\n(.*?)```", page.read_text()):
        (folder / name).write_text(code)


def random_policy(schema, seed=0, hidden=64):
    rng = np.random.default_rng(seed)
    return Policy(schema, {name: rng.normal(0, 0.2, shape) for name, shape in tensor_shapes(schema, hidden).items()})


# Every kind of fact and transform, with names open.
OFFERS = Schema(
    [
        Fact("user.age", "shared"),
        Fact("state.price", "shared"),
        Fact("price", minimum=0),
        Fact("colour", type="category", categories=("blue", "red")),
        Fact("new", type="boolean", required=False),
    ],
    [
        Input("age", "user.age", 0, 100, 40, 20),
        Input("paid", "state.price", 0, 100, 40, 20),
        Input("price", "price", 0, 1000, 3, 2, transform="asinh"),
        Input("red", "colour", transform="equals", category="red"),
        Input("new", "new", absent=0.5),
    ],
    ["id"],
)


def offer_request(rng, count):
    options = {
        f"o{number}": {"price": int(rng.integers(4)) * 300, "colour": str(rng.choice(["Blue", "red"]))}
        | ({"new": bool(rng.integers(2))} if rng.random() < 0.5 else {})
        for number in rng.permutation(count)
    }
    return {"id": "r1", "user": {"age": int(rng.integers(120))}, "price": 20, "options": options}


_steps = st.integers(0, 150).map(lambda tenths: tenths / 10)
_option = st.fixed_dictionaries(
    {"ghost": st.none() | _steps, "pellets": st.integers(0, 12), "food": st.none() | _steps},
    optional={"ghost_coming": st.booleans(), "edible": st.none() | _steps, "power": _steps},
)
pacman_states = st.fixed_dictionaries(
    {
        "lives": st.integers(1, 3),
        "pellets_left": st.integers(1, 244),
        "to_junction": _steps,
        # Drawing from two sets of facts makes ties common.
        "options": st.lists(_option, min_size=2, max_size=2).flatmap(
            lambda pool: st.dictionaries(
                st.sampled_from(["up", "left", "down", "right", "back"]), st.sampled_from(pool), min_size=1
            )
        ),
    },
    optional={"frightened_seconds_left": _steps},
)
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["state", "options", "questions", "criteria", "up", "lives", "x"]), inner, max_size=4
        )
    ),
    max_leaves=12,
)
