"""A Policy on the compiled scorer that the games use."""

import math
import threading
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oracle.jit.compiler import bound, entry
from oracle.jit.scorer import Matrix, Scorer, make_scorer, score
from structured_policy import Policy

_USUAL_OPTIONS = 64


def _score_runs(scorer: Scorer, facts: Any, counts: Any, scores: Matrix) -> None:
    start = 0
    for count in counts:
        score(scorer, facts[start : start + count], count)
        for option in range(count):
            scores[start + option] = scorer.scores[option]
        start += count


def _fill_probabilities(scorer: Scorer, facts: Any, legal: Any, rows: Any, odds: Matrix) -> None:
    """`rows` is working memory for one decision's legal options."""
    scores = scorer.scores
    for decision in range(len(legal)):
        count = 0
        for option in range(legal.shape[1]):
            if legal[decision, option]:
                for column in range(rows.shape[1]):
                    rows[count, column] = facts[decision, option, column]
                count += 1
        if count:
            score(scorer, rows, count)
            best, total = scores[0], np.float32(0)
            for row in range(count):
                best = max(best, scores[row])
            for row in range(count):
                scores[row] = math.exp(scores[row] - best)
                total += scores[row]
            for option in range(legal.shape[1] - 1, -1, -1):
                if legal[decision, option]:
                    count -= 1
                    odds[decision, option] = scores[count] / total


@cache
def _bound_score() -> Any:
    return bound(score, make_scorer(None, (), 1), np.zeros((1, 1)), 0)


class _PerThread(threading.local):
    scorer: Scorer
    room = 0

    def __reduce__(self) -> tuple[Any, ...]:
        return _PerThread, ()


class CompiledPolicy(Policy):
    """The same checks and answers as `Policy`, quicker. It needs numba, and compiles on its first use."""

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self._memory = _PerThread()  # the scorer runs free of the GIL
        self.decide(self.schema.example())

    def _scorer(self, options: int) -> Scorer:
        memory = self._memory
        if memory.room < options:
            memory.room = max(options, _USUAL_OPTIONS)
            memory.scorer = make_scorer(self, self.schema.facts, memory.room)
        return memory.scorer

    def _score_question(self, rows: list[list[float]]) -> list[float]:
        scorer = self._scorer(count := len(rows))
        _bound_score()(scorer, np.array(rows, float), count)
        return scorer.scores[:count].tolist()

    def _score_rows(self, facts: Any, counts: NDArray[np.intp], product: Any = None) -> Matrix:
        entry(_score_runs)(self._scorer(int(counts.max())), facts, counts, scores := np.empty(len(facts), np.float32))
        return scores

    def _fill_probabilities(self, facts: Any, legal: NDArray[np.bool_], odds: Matrix) -> None:
        facts = np.ascontiguousarray(facts, np.float32 if facts.dtype == np.float32 else float)
        scorer, rows = self._scorer(legal.shape[1]), np.empty(facts.shape[1:])
        entry(_fill_probabilities)(scorer, facts, np.ascontiguousarray(legal), rows, odds)
