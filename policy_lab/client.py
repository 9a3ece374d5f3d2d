"""A decision server as a teacher or a player: anything that answers POST /v1/systemone."""

import hashlib
import http.client
import json
import os
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from pathlib import Path
from time import perf_counter, sleep
from typing import Any, NamedTuple
from urllib.parse import parse_qs, urlsplit

from oracle.clock import Clocked
from oracle.contract import Game
from oracle.play.teachers import Advice, StateTeacher
from policy_lab.outputs import say
from structured_policy import MAX_OPTIONS, MAX_REQUEST_BYTES, PolicyError, fold, shown

PATH = "/v1/systemone"
KEY_VARIABLE = "STRUCTURED_POLICY_API_KEY"
OLLAMA_OPTIONS = 26  # the most that it takes in one question
_QUESTION = "move"
_TIMEOUT_SECONDS = 120  # a language model may have to be loaded first
_BACKOFF_SECONDS = (0.5, 1, 2, 4, 8, 16, 32)
_LONGEST_WAIT_SECONDS = 600


def is_url(player: object) -> bool:
    return isinstance(player, str) and player.lower().startswith(("http://", "https://"))


def instructions(game: Game) -> str:
    """The goal, and what each fact means."""
    names = [fact.name for fact in (*game.schema.facts, *game.schema.object_facts)]
    notes = [f"{name}: {game.fact_notes[name]}" for name in names if name in game.fact_notes]
    return "\n".join([game.instructions, *(["The facts:", *notes] if notes else [])])


class _Reply(NamedTuple):
    status: int
    content: bytes
    retry_after: str | None
    milliseconds: float


def _seconds_to_wait(retry_after: str | None) -> float:
    """The header holds seconds or a date."""
    if retry_after is None:
        return 0.0
    try:
        if retry_after.strip().replace(".", "", 1).isdigit():
            return float(retry_after)
        return parsedate_to_datetime(retry_after).timestamp() - time.time()
    except ValueError:
        return 0.0


class _Connection:
    def __init__(self, url: str) -> None:
        try:
            parts = urlsplit(url)
            if not parts.hostname or parts.username:
                raise ValueError(f"it needs a host and no password; put a key in {KEY_VARIABLE}")
            kind = http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
            self._http = kind(parts.hostname, parts.port or kind.default_port, timeout=_TIMEOUT_SECONDS)
        except (ValueError, http.client.InvalidURL) as error:
            raise PolicyError(f"cannot read the server's URL: {error}") from None
        self.name = f"{parts.scheme}://{parts.netloc}"
        self.base = parts.path.rstrip("/").removesuffix(PATH).removesuffix("/v1")
        self.query = {name: values[0] for name, values in parse_qs(parts.query).items()}
        self._headers = {"Content-Type": "application/json"}
        if key := os.environ.get(KEY_VARIABLE, "").strip():
            self._headers["Authorization"] = f"Bearer {key}"
        self._has_answered = False

    def close(self) -> None:
        self._http.close()

    def _send_once(self, path: str, body: bytes | None) -> _Reply:
        began = perf_counter()
        self._http.request("GET" if body is None else "POST", self.base + path, body, self._headers)
        response = self._http.getresponse()
        content = response.read(MAX_REQUEST_BYTES)
        return _Reply(response.status, content, response.getheader("Retry-After"), (perf_counter() - began) * 1000)

    def send(self, path: str, body: bytes | None = None) -> _Reply:
        """Tries again while the server is busy or failing. One that has never answered is taken to be absent."""
        for attempt, backoff in enumerate((*_BACKOFF_SECONDS, None)):
            try:
                reply = self._send_once(path, body)
            except (OSError, http.client.HTTPException) as error:
                self.close()
                if backoff is None or not self._has_answered:
                    raise PolicyError(f"{self.name}: no answer ({error}); is the server running?") from None
                if attempt > 0:  # the first time, it may only have dropped an idle connection
                    self._wait(backoff, "no answer")
                continue
            self._has_answered = True
            is_passing_fault = reply.status in (408, 429) or (reply.status >= 500 and reply.status != 501)
            if not is_passing_fault or backoff is None:
                break
            self._wait(max(backoff, _seconds_to_wait(reply.retry_after)), f"status {reply.status}")
        return reply

    def _wait(self, seconds: float, reason: str) -> None:
        if seconds > _LONGEST_WAIT_SECONDS:
            raise PolicyError(f"{self.name}: {reason}, and it asks for a wait of {seconds:.0f} s; go on later")
        say(f"{self.name}: {reason}; trying again in {seconds:.3g} s")
        sleep(seconds)


class AnswerFile:
    """Every answer of a server, one JSON line each, so that no question is paid for twice."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._answers: dict[str, Advice] = {}
        if path.exists():
            whole_lines, newline, _ = path.read_bytes().rpartition(b"\n")  # a kill may have cut the last one
            os.truncate(path, len(whole_lines + newline))
            try:
                self._answers = {
                    key: Advice(row, values) for key, row, values in map(json.loads, whole_lines.splitlines())
                }
            except (ValueError, TypeError) as error:
                raise PolicyError(f"{path} is damaged ({error}); delete it, and its answers are asked again") from None

    def get(self, key: str) -> Advice | None:
        return self._answers.get(key)

    def add(self, key: str, advice: Advice) -> None:
        self._answers[key] = advice
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._path.open("a", encoding="utf-8") as file:
            file.write(json.dumps([key, *advice]) + "\n")


class ServerTeacher(StateTeacher):
    """`url` is the server's base, with `?model=NAME` if the model is not named after the game."""

    kind = "server"
    gives_probabilities = True

    def __init__(self, url: str, game: Game, *, timed: bool = False) -> None:
        """With `timed`, each answer's latency passes in a game that has a clock."""
        self._connection = _Connection(url)
        self._model = self._connection.query.get("model", game.name)
        self._option_notes = game.option_notes
        self._instructions = instructions(game)
        self._timed = timed
        self.address = f"{self._connection.name}{self._connection.base}?model={self._model}"
        self.answers: AnswerFile | None = None
        self.latencies_ms: list[float] = []
        self._most_options = self._option_limit() if game.option_limit > OLLAMA_OPTIONS else OLLAMA_OPTIONS
        self._check_size(game.name, len(game.options))

    def close(self) -> None:
        self._connection.close()

    def _option_limit(self) -> int:
        """Our own server, like Jev's, lists its models under "models". Ollama does not."""
        stated = self._connection.query.get("max_options", "")
        if stated.isdecimal():
            return int(stated)
        try:
            listing = json.loads(self._connection.send("/v1/models").content)
        except (ValueError, RecursionError):
            return OLLAMA_OPTIONS
        return MAX_OPTIONS if isinstance(listing, dict) and "models" in listing else OLLAMA_OPTIONS

    def _check_size(self, what: str, options: int) -> None:
        if options > self._most_options:
            raise PolicyError(
                f"{what} has {options} options, and {self._connection.name} takes at most {self._most_options}, "
                "as Ollama does; if it takes more, add max_options=N to its URL"
            )

    def _read(self, reply: _Reply, names: list[str]) -> Advice:
        if reply.status != 200:
            text = reply.content[:300].decode(errors="replace")
            raise PolicyError(f"{self._connection.name}: status {reply.status}: {text}")
        try:
            answer = json.loads(reply.content)["answers"][_QUESTION]
            keys = [fold(name) for name in names]
            row = keys.index(fold(answer["choice"]))
            given = answer.get("probabilities") or {names[row]: 1}
            probabilities = {fold(name): float(probability) for name, probability in given.items()}
            weights = [probabilities.get(key, 0.0) for key in keys]
            if not all(0 <= weight <= 1 for weight in weights):
                raise ValueError
            return Advice(row, [weight / sum(weights) for weight in weights])
        except (ValueError, KeyError, TypeError, AttributeError, ZeroDivisionError, RecursionError):
            found = shown(reply.content)
            raise PolicyError(f"{self._connection.name}: expected a choice among {names}, got {found}") from None

    def advise(self, state: Mapping[str, Any], world: Any) -> Advice:
        names = list(state["options"])
        advice, milliseconds = (Advice(0, [1.0]), 0.0) if len(names) == 1 else self._ask(state, names)
        if self._timed and isinstance(world, Clocked):
            world.delay(milliseconds)
        return advice

    def _ask(self, state: Mapping[str, Any], names: list[str]) -> tuple[Advice, float]:
        self._check_size("a decision", len(names))
        criteria = {name: self._option_notes.get(name) for name in names}
        question = {"type": "choice", "instructions": self._instructions, "criteria": criteria}
        body = json.dumps({"model": self._model, "state": state, "questions": {_QUESTION: question}}).encode()
        key = hashlib.blake2b(body, digest_size=16).hexdigest()
        if self.answers and (known := self.answers.get(key)):
            return known, 0.0
        reply = self._connection.send(PATH, body)
        advice = self._read(reply, names)
        self.latencies_ms.append(reply.milliseconds)
        if self.answers:
            self.answers.add(key, advice)
        return advice, reply.milliseconds
