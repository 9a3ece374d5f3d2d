"""The decision protocol of Ollama and Jev: request bodies in, reply bodies out."""

import json
import math
from collections.abc import Mapping
from datetime import date
from typing import Any

from structured_policy import (
    Policy,
    PolicyError,
    RequestError,
    as_object,
    field,
    fold,
    parse_json,
    shown,
)

MAX_QUESTIONS = 16


class UnknownModelError(PolicyError):
    pass


def confidence(probabilities: Mapping[str, float]) -> float:
    """1 - entropy / ln(options). A lone option is certain."""
    if len(probabilities) < 2:
        return 1.0
    entropy = -sum(each * math.log(each) for each in probabilities.values() if each > 0)
    return max(1 - entropy / math.log(len(probabilities)), 0.0)


class Decider:
    """Answers with the models that it was given, and never loads another."""

    def __init__(self, models: Mapping[str, Policy]) -> None:
        self.models = dict(models)
        self._names = {fold(name): name for name in models}

    def _model_name(self, asked: Any) -> str:
        if len(self.models) == 1:
            return next(iter(self.models))
        if not isinstance(asked, str):
            raise RequestError(f"model: expected one of {', '.join(self.models)}, got {shown(asked)}")
        name = self._names.get(fold(asked)) or self._names.get(fold(asked).removesuffix(":latest"))
        if name:
            return name
        raise UnknownModelError(f"model {shown(asked)} not found; this server has: {', '.join(self.models)}")

    def decide(self, body: bytes) -> dict[str, Any]:
        try:
            request = as_object(parse_json(body.decode(json.detect_encoding(body))), "request")
        except UnicodeError:
            raise RequestError("the body is not valid UTF-8") from None
        name = self._model_name(field(request, "model"))
        questions = field(request, "questions")
        if not isinstance(questions, dict) or not 0 < len(questions) <= MAX_QUESTIONS:
            raise RequestError(f"questions: expected an object with 1 to {MAX_QUESTIONS} choice questions")
        if field(request, "state") is None:
            raise RequestError("state: it is missing; send an object of facts")
        if field(request, "images") or field(request, "assets"):
            raise RequestError("this model reads facts, not images")
        answers = {key: _answer(self.models[name], request, key, asked) for key, asked in questions.items()}
        return {"model": name, "answers": answers, "usage": {"input_tokens": 0, "output_tokens": 0}}

    def tags(self) -> dict[str, Any]:
        return {"models": [{"name": name, "model": name} for name in self.models]}

    def catalogue(self) -> dict[str, Any]:
        entries = [
            {
                "name": name,
                "description": str(policy.about.get("description", "A structured-policy model.")),
                "release_date": str(policy.about.get("date", date.today())),
            }
            for name, policy in self.models.items()
        ]
        return {"models": entries}


def _answer(policy: Policy, request: Mapping[str, Any], name: str, asked: Any) -> dict[str, Any]:
    kind = field(as_object(asked, f"questions.{name}"), "type")
    if kind is not None and not (isinstance(kind, str) and fold(kind) == "choice"):
        raise RequestError(f"questions.{name}: the type {shown(kind)} is not supported; this model answers 'choice'")
    choice, probabilities = policy.answer(policy.schema.read(request, name))
    asked_names = field(asked, "criteria")
    if asked_names is not None and probabilities.keys() != set(asked_names):
        # A client looks its own spelling up in the reply.
        spelling = {fold(policy.schema.known_name(each)): each for each in asked_names}
        choice = spelling[fold(choice)]
        probabilities = {spelling[fold(option)]: each for option, each in probabilities.items()}
    return {"type": "choice", "choice": choice, "probabilities": probabilities, "confidence": confidence(probabilities)}
