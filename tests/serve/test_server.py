import json
import math
from urllib.request import urlopen

import httpx
import ollama
import pytest
import typesafe_sdk
from helpers import OFFERS, call, example, random_policy

from oracle import CompiledPolicy
from policy_lab.serve.application import zstd


@pytest.fixture(scope="module")
def http(server):
    with httpx.Client(base_url=server, trust_env=False) as client:
        yield client


def post(http, body, **headers):
    content = body if isinstance(body, bytes) else json.dumps(body)
    return http.post("/v1/systemone", content=content, headers={k.replace("_", "-"): v for k, v in headers.items()})


def test_the_reply_has_the_protocols_shape(http, pacman):
    choice, probabilities = pacman.decide(example())
    entropy = -sum(each * math.log(each) for each in probabilities.values())
    answer = {"type": "choice", "choice": choice, "probabilities": probabilities}
    assert post(http, call(model="../any/name")).json() == {
        "model": "pacman",
        "answers": {"move": {**answer, "confidence": pytest.approx(1 - entropy / math.log(3))}},
        "usage": {"input_tokens": 0, "output_tokens": 0},
    }


def test_each_question_has_its_own_options_in_its_own_spelling(http):
    body = call()
    body["questions"]["only"] = {"type": "choice", "criteria": {"UP": None}}
    answers = post(http, body).json()["answers"]
    assert answers["only"] == {"type": "choice", "choice": "UP", "probabilities": {"UP": 1}, "confidence": 1}
    assert len(answers["move"]["probabilities"]) == 3


def test_the_ollama_client(server, pacman):
    client = ollama.Client(server)
    assert client.systemone(**call()).answers["move"].choice == pacman.decide(example()).choice
    assert [model.model for model in client.list().models] == ["pacman"]
    with pytest.raises(ollama.ResponseError, match="free text"):
        client.systemone(**{**call(), "state": "A ghost is near."})


def test_the_typesafe_client_with_a_compressed_body(server, pacman):
    body = call()
    body["questions"]["move"]["instructions"] = "Pick the next move. " * 100
    with typesafe_sdk.TypeSafeClient(api_key="unused", base_url=server, compression="zstd") as client:
        reply = client.system_one(state=body["state"], questions=body["questions"])
        [model] = client.models.list().models
    assert reply.answers["move"].choice == pacman.decide(example()).choice
    assert (model.name, model.description) == ("pacman", pacman.about["description"]) and model.release_date


@pytest.mark.parametrize(
    ("body", "encoding", "status", "message"),
    [
        (b"{", "", 400, "not valid JSON"),
        (b"\xff\xff{", "", 400, "not valid UTF-8"),
        (example(), "", 400, "questions"),
        ({**call(), "questions": {"q": {"type": "noul"}}}, "", 400, "'noul' is not supported"),
        ({**call(), "state": {**example()["state"], "pull not found": 1}}, "", 400, "unknown fact"),
        (b" " * (3 << 20), "", 413, "1 MB"),
        (zstd.compress(b" " * (50 << 20)), "zstd", 413, "1 MB"),
        (zstd.compress(json.dumps(call()).encode())[:-3], "zstd", 400, "whole zstd frame"),
        (call(), "br", 400, "not supported"),
    ],
    ids=range(9),
)
def test_errors(http, body, encoding, status, message):
    reply = post(http, body, content_encoding=encoding)
    assert reply.status_code == status and message in reply.json()["error"]
    assert "pull" not in reply.json()["error"] and "not found" not in reply.json()["error"]


def test_an_unknown_path_is_not_a_missing_model(http):
    reply = http.post("/api/pull")
    assert reply.status_code == 404 and "pull" not in reply.text and "not found" not in reply.text


def test_only_local_pages_may_call(http, server):
    assert server.startswith("http://127.0.0.1:")
    asked = {"origin": "http://localhost:5173", "access-control-request-headers": "content-type"}
    allowed = http.options("/v1/systemone", headers=asked).headers
    assert (allowed["access-control-allow-origin"], allowed["access-control-allow-headers"]) == tuple(asked.values())
    assert post(http, b"{", origin=asked["origin"]).headers["access-control-allow-origin"] == asked["origin"]
    for headers in ({"origin": "http://localhost.example"}, {"origin": "null"}, {"host": "rebound.example"}):
        reply = post(http, call(), **headers)
        assert reply.status_code == 400 and "access-control-allow-origin" not in reply.headers


def test_several_models(start_server, tmp_path):
    random_policy(OFFERS).save_pretrained(tmp_path / "offers")
    models = ("--model", "player=pacman", "--model", tmp_path / "offers")
    url, process = start_server(*models, "--allow-origin", "https://game.example")
    with httpx.Client(base_url=url, trust_env=False, headers={"authorization": "Bearer secret"}) as http:
        assert [model["name"] for model in http.get("/api/tags").json()["models"]] == ["player", "offers"]
        assert post(http, call(model="Player:latest"), origin="https://game.example").json()["model"] == "player"
        assert post(http, call(OFFERS.example(), "offers")).json()["model"] == "offers"
        missing = post(http, call(model="pacman"))
    assert missing.status_code == 404 and "not found" in missing.json()["error"]
    process.terminate()
    assert "secret" not in process.stderr.read()


def test_a_port_in_use_is_one_line(server, cli):
    assert "choose another --port" in cli("serve", "--port", server.rpartition(":")[2]).refusal()


@pytest.mark.slow
def test_the_real_games_bodies(shared, http, pacman):
    for line in (shared / "pacman/requests.jsonl").read_bytes().splitlines():
        assert post(http, line).json()["answers"]["move"]["choice"] == pacman.decide(json.loads(line)).choice


def test_the_compiled_scorer_gives_the_same_answer(pacman, start_server):
    CompiledPolicy(pacman.schema, pacman.weights)  # so that the server finds it in the cache
    with urlopen(start_server("--compiled")[0] + "/v1/systemone", json.dumps(call()).encode()) as reply:
        answer = json.load(reply)["answers"]["move"]
    assert answer["probabilities"] == pytest.approx(pacman.decide(call()).probabilities, abs=1e-5)
