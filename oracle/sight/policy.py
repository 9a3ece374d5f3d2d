"""A model with its observer: pictures in, a decision out."""

import os
from collections.abc import Iterable
from typing import Any

import numpy as np

from oracle.jit.policy import CompiledPolicy
from oracle.schema import as_state
from oracle.sight.base import Seen
from oracle.sight.detector import DetectorLike, with_detector
from oracle.sight.frames import checked_frames
from oracle.sight.observer import new_observer
from oracle.sight.recorded import Recorded, for_game, game_facts
from oracle.sight.sight import Sight
from structured_policy import Decision, Policy, Question, RequestError, fold, located, shown, suggest


class ScreenPolicy:
    """Plays one game at a time from its pictures. It remembers what it saw, so call `reset` before each new game."""

    def __init__(self, policy: Policy, *, game: str | None = None, detector: DetectorLike | None = None) -> None:
        """`game` chooses among those of a model that has learnt several.

        `detector` takes the place of the one that the model holds, and must know the same kinds.
        """
        policy = for_game(with_detector(policy, detector), game)
        self.sight = Sight.of(policy)
        self.policy = CompiledPolicy(policy.schema, policy.weights, policy.about, policy.companions)
        self._recorded = Recorded.of(policy)
        self.options = self.sight.options
        self._indices = {fold(name): index for index, name in enumerate(self.options)}
        self._all = np.arange(len(self.options))
        self.reset()
        self.decide(np.zeros((*self.sight.size, 3), np.uint8))  # so that no decision in a game waits for the compiler
        self.decide(np.zeros((*self.sight.size, 3), np.uint8))
        self.reset()

    @classmethod
    def from_pretrained(
        cls,
        name: str | os.PathLike[str],
        *,
        revision: str | None = None,
        game: str | None = None,
        detector: DetectorLike | None = None,
    ) -> "ScreenPolicy":
        """Load a folder, else a bundled model, else "owner/name" from the hub."""
        policy = Policy.from_pretrained(name, revision=revision)
        with located(str(name)):
            return cls(policy, game=game, detector=detector)

    def reset(self) -> None:
        """Forget the game so far."""
        self._observer = new_observer(self.sight)
        self._stalls = self._recorded and self._recorded.stall_breaker()
        self._question: Question | None = None
        self._choice: int | None = None

    def _index(self, name: Any, argument: str) -> int:
        if not isinstance(name, str) or fold(name) not in self._indices:
            raise RequestError(f"{argument}: unknown option {shown(name)}; {suggest(str(name), self.options)}")
        return self._indices[fold(name)]

    def _legal(self, options: Iterable[str]) -> Any:
        legal = [] if isinstance(options, str) else sorted({self._index(name, "options") for name in options})
        if not legal:
            raise RequestError(f"options: expected a list of one or more names, got {shown(options)}")
        return legal

    def decide(
        self,
        frames: Any,
        *,
        played: str | None = None,
        options: Iterable[str] | None = None,
        temperature: float | None = None,
        rng: Any = None,
    ) -> Decision:
        """`frames` is one RGB frame, or a list of the latest ones since the last decision, oldest first.

        `played` is the option that was really played since, if that was not its own choice. `options` are the legal
        ones, if not all are. The rest is as for `Policy.decide`.
        """
        last = self._choice if played is None else self._index(played, "played")
        legal = self._all if options is None else self._legal(options)
        observer = self._observer
        observer.look(frames)
        if self._stalls:
            legal = self._stalls.offered(checked_frames(frames, self.sight.size)[-1], legal, last)
        if last is not None:
            observer.note_played(last)
        rows = np.empty((len(legal), len(self.policy.schema.facts)))
        observer.write_options(rows, legal)
        names = list(self.options) if legal is self._all else [self.options[index] for index in legal]
        self._question = Question(names, rows, observer.objects)
        decision = self.policy.answer(self._question, temperature=temperature, rng=rng)
        self._choice = self.options.index(decision.choice)
        return decision

    def request(self) -> dict[str, Any]:
        """The last decision as an ordinary request, which `predict`, a server or an export answers alike."""
        if self._question is None:
            raise RequestError("nothing has been seen yet; call decide first")
        question: Any = self._question
        state = as_state(self.policy.schema, question.rows, question.names, question.objects)
        return {"state": game_facts(self.policy) | state}

    def seen(self) -> list[Seen]:
        """The player and the objects of the last decision, each with its box."""
        return self._observer.seen()
