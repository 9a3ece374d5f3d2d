"""A decision server as a player: anything that answers POST /v1/systemone."""

import http.client
import json
import os
from collections.abc import Mapping
from time import perf_counter
from typing import Any, NamedTuple
from urllib.parse import parse_qs, urlsplit

from oracle.contract import Array, Game, World, as_state
from structured_policy import MAX_REQUEST_BYTES, PolicyError, fold, shown

PATH = "/v1/systemone"
KEY_VARIABLE = "STRUCTURED_POLICY_API_KEY"
_QUESTION = "move"
_TIMEOUT_SECONDS = 120  # a language model may have to be loaded first


class Answer(NamedTuple):
    row: int
    probabilities: list[float]  # by row
    milliseconds: float


def is_url(player: object) -> bool:
    return isinstance(player, str) and player.lower().startswith(("http://", "https://"))


class DecisionServer:
    """`url` is the server's base, with `?model=NAME` if the model is not named after the game."""

    def __init__(self, url: str, game: Game) -> None:
        self.game = game
        try:
            parts = urlsplit(url)
            if not parts.hostname or parts.username:
                raise ValueError(f"it needs a host and no password; put a key in {KEY_VARIABLE}")
            kind = http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
            self._connection = kind(parts.hostname, parts.port or kind.default_port, timeout=_TIMEOUT_SECONDS)
        except (ValueError, http.client.InvalidURL) as error:
            raise PolicyError(f"cannot read the server's URL: {error}") from None
        self._path = parts.path.rstrip("/").removesuffix(PATH).removesuffix("/v1") + PATH
        self._model = parse_qs(parts.query).get("model", [game.name])[0]
        self.name = f"{parts.scheme}://{parts.netloc}"
        self._headers = {"Content-Type": "application/json"}
        if key := os.environ.get(KEY_VARIABLE, "").strip():
            self._headers["Authorization"] = f"Bearer {key}"

    def close(self) -> None:
        self._connection.close()

    def _post(self, body: bytes) -> tuple[int, bytes]:
        self._connection.request("POST", self._path, body, self._headers)
        response = self._connection.getresponse()
        return response.status, response.read(MAX_REQUEST_BYTES)

    def ask(self, state: Mapping[str, Any]) -> Answer:
        names = list(state["options"])
        criteria = {name: self.game.option_notes.get(name) for name in names}
        question = {"type": "choice", "instructions": self.game.instructions, "criteria": criteria}
        body = json.dumps({"model": self._model, "state": state, "questions": {_QUESTION: question}}).encode()
        began = perf_counter()
        try:
            try:
                status, content = self._post(body)
            except (ConnectionResetError, BrokenPipeError):  # a server may drop an idle connection
                self.close()
                status, content = self._post(body)
        except (OSError, http.client.HTTPException) as error:
            raise PolicyError(f"{self.name}: no answer ({error}); is the server running?") from None
        milliseconds = (perf_counter() - began) * 1000
        if status != 200:
            raise PolicyError(f"{self.name}: status {status}: {content[:300].decode(errors='replace')}")
        try:
            answer = json.loads(content)["answers"][_QUESTION]
            row = [fold(name) for name in names].index(fold(answer["choice"]))
            odds = {fold(name): float(p) for name, p in (answer.get("probabilities") or {names[row]: 1}).items()}
            weights = [odds.get(fold(name), 0.0) for name in names]
            if not all(0 <= weight <= 1 for weight in weights):
                raise ValueError
            return Answer(row, [weight / sum(weights) for weight in weights], milliseconds)
        except (ValueError, KeyError, TypeError, AttributeError, ZeroDivisionError, RecursionError):
            raise PolicyError(f"{self.name}: expected a choice among {names}, got {shown(content)}") from None


class ServedGame(Game):
    """A game whose `rule` player is a server. `answers` gathers what that says."""

    def __init__(self, server: DecisionServer, *, timed: bool) -> None:
        self.server, self.timed, game = server, timed, server.game
        self.settings, self.schema, self.totals, self.horizon = game.settings, game.schema, game.totals, game.horizon
        self.name = game.name
        self.answers: list[Answer] = []

    def new_world(self) -> World:
        return _ServedWorld(self)


class _ServedWorld:
    def __init__(self, game: ServedGame) -> None:
        self._game, self._world = game, game.server.game.new_world()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._world, name)

    def rule(self, facts: Array, count: int) -> int:
        answer = self._game.server.ask(as_state(self._game.schema.facts, facts[:count]))
        self._game.answers.append(answer)
        if self._game.timed:
            self._world.delay(answer.milliseconds)
        return answer.row
