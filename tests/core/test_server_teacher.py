"""A decision server as a player and as a teacher: our own, and a scripted one on loopback."""

import json
import math
import threading
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

import pytest
from doors import Doors
from helpers import read_lines

from oracle.games import REGISTRY, make_game
from policy_lab import client
from policy_lab.collect import collect
from policy_lab.evaluate import evaluate
from policy_lab.recipes import DataRecipe, Recipe
from structured_policy import PolicyError


class _Handler(BaseHTTPRequestHandler):
    """Like Ollama, it takes 2 to 26 options. `server.faults` gives a status and headers for some calls, by number."""

    def reply(self, status, body, headers=()):
        content = json.dumps(body).encode()
        self.send_response(status)
        for header in (*headers, ("Content-Length", len(content))):
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(content)

    def do_GET(self):
        self.reply(200, {"object": "list", "data": []})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        names = list(body["questions"]["move"]["criteria"])
        status, *headers = self.server.faults.get(next(self.server.calls), [200 if 2 <= len(names) <= 26 else 400])
        if status == 200:
            self.server.answered.append(body)
        if status:
            self.reply(status, {"answers": {"move": {"choice": names[0]}}}, headers)

    def log_message(self, *_):
        pass


@pytest.fixture
def scripted(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        vars(server).update(
            calls=count(), faults={}, answered=[], waits=[], url=f"http://127.0.0.1:{server.server_port}"
        )
        monkeypatch.setattr(client, "sleep", server.waits.append)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_busy_server_is_asked_again_when_it_says(scripted, monkeypatch):
    monkeypatch.setattr(client.time, "time", lambda: 1e9)
    later = ("Retry-After", formatdate(1e9 + 40, usegmt=True))
    scripted.faults = {0: [500], 1: [502], 2: [429, ("Retry-After", "7")], 4: [503, later], 6: [0], 7: [0]}
    assert evaluate(Doors, scripted.url, "1-3")["games"] == evaluate(Doors, "first", "1-3", workers=1)["games"]
    assert scripted.waits == [0.5, 1, 7, 40, 1]


def test_resume_asks_nothing_twice(scripted, tmp_path):
    scripted.faults = {number: [500] for number in range(25, 33)}
    with pytest.raises(PolicyError, match="status 500"):
        collect(Doors, tmp_path / "a", decisions=40, teacher=scripted.url)
    with (tmp_path / "a/.collecting/answers.jsonl").open("a") as answers:
        answers.write('["cut by a kill')
    with pytest.raises(PolicyError, match="another teacher"):
        collect(Doors, tmp_path / "a", decisions=40, teacher=f"{scripted.url}?model=other", resume=True)
    resumed = collect(Doors, tmp_path / "a", decisions=40, teacher=scripted.url, resume=True)
    assert len(scripted.answered) == len(set(map(json.dumps, scripted.answered))) == 40 + 4 + 4
    assert resumed.hashes == collect(Doors, tmp_path / "b", decisions=40, teacher=scripted.url).hashes
    assert "127.0.0.1" not in json.dumps(resumed.manifest)


def test_a_refusal_is_not_asked_again(scripted):
    scripted.faults = {0: [401]}
    with pytest.raises(PolicyError, match="status 401"):
        evaluate(Doors, scripted.url)
    assert not scripted.waits


def test_a_lone_option_is_played_without_asking(scripted):
    class Narrow(Doors):
        def question(self):
            return {"options": self.doors if self.room == 0 else {"b": self.doors["b"]}}

    assert evaluate(Narrow, scripted.url, "1-5")["games"] == evaluate(Narrow, "first", "1-5", workers=1)["games"]
    assert len(scripted.answered) == 5


def test_too_many_options_are_refused_before_the_first_call(scripted, server):
    with pytest.raises(PolicyError, match=r"tetris has \d+ options.*at most 26"):
        evaluate("tetris", scripted.url)
    assert next(scripted.calls) == 0
    assert client.ServerTeacher(f"{scripted.url}?max_options=50", make_game("tetris")).address
    assert client.ServerTeacher(server, make_game("tetris")).address  # our own takes more


def test_a_server_teacher_meets_the_recipes_variety(scripted, tmp_path):
    recipe = Recipe(DataRecipe(30, 1, variety=({"rooms": 2},)))
    assert max(collect(Doors, tmp_path, recipe=recipe, teacher=scripted.url).split("train").groups) >= 1014


@pytest.mark.parametrize("name", REGISTRY)
def test_a_server_is_told_the_goal_and_every_fact(name):
    game = make_game(name)
    told = client.instructions(game)
    facts = [fact.name for fact in (*game.schema.facts, *game.schema.object_facts) if fact.source != "name"]
    assert game.instructions != Doors.instructions and all(f"\n{fact}: " in told for fact in facts)


def test_a_server_plays_in_the_arena_as_its_model_does(server, tmp_path):
    settings = {"seeds": [5], "clock": "lockstep", "max_seconds": 40}
    remote = evaluate("pacman", server, record=tmp_path / "remote", **settings)
    assert remote["games"] == evaluate("pacman", "pacman", record=tmp_path / "local", **settings)["games"]
    assert read_lines(tmp_path / "remote")[-1]["state"] == read_lines(tmp_path / "local")[-1]["state"]
    assert 0 < remote["latency_ms"]["p50"] <= remote["latency_ms"]["p95"]


def test_measured_latency_advances_the_realtime_clock(server, monkeypatch):
    ticks = iter(range(10**6))
    monkeypatch.setattr("policy_lab.client.perf_counter", lambda: next(ticks) / 8)  # every answer takes 125 ms
    remote = evaluate("pacman", server, [5], max_seconds=60)
    assert remote["games"] == evaluate("pacman", "pacman", [5], max_seconds=60, latency_ms=125)["games"]
    assert remote["mean"]["answer_age_ticks"] == 4 and remote["mean"]["stale_share"] > 0


def test_a_server_as_the_teacher(server, pacman, tmp_path):
    decisions = collect("pacman", tmp_path, decisions=100, teacher=server, max_seconds=20).split("train")
    assert len(decisions) == 100 and decisions.temperature is None
    assert decisions.labels == pytest.approx(math.e ** decisions.log_softmax(decisions.scores(pacman)), abs=1e-9)


def test_a_dead_server_is_one_line(cli):
    assert "is the server running" in cli("evaluate", "--game", "pacman", "--player", "http://127.0.0.1:9").refusal()
