"""A Policy on the compiled scorer that the games use."""

import math
import threading
from functools import cache
from typing import Any

import numpy as np

from oracle.jit.compiler import bound, inlined
from oracle.jit.packing import Matrix
from oracle.jit.scorer import Scorer, make_scorer, score
from structured_policy import Batch, Decision, Policy, Question

_USUAL_OPTIONS = 64
_TABLE = np.zeros((1, 1))
_COUNTS = np.zeros(1, np.intp)
_MASK = np.zeros((1, 1), bool)


def _decide(scorer: Scorer, facts: Any, objects: Any, probabilities: Any) -> int:
    """The best row, or -1 if the scores overflow. The probabilities have the bits that `Policy.answer` would give."""
    count = len(facts)
    score(scorer, facts, count, objects, len(objects))
    best = 0
    for row in range(count):
        if scorer.scores[row] > scorer.scores[best]:
            best = row
    total = 0.0
    for row in range(count):
        probabilities[row] = math.exp(np.float64(scorer.scores[row]) - np.float64(scorer.scores[best]))
        total += probabilities[row]
    for row in range(count):
        probabilities[row] /= total
    return best if total < math.inf else -1


def _score_batch(scorer: Scorer, facts: Any, counts: Any, objects: Any, object_counts: Any, scores: Matrix) -> None:
    row = object_row = 0
    for decision in range(len(counts)):
        score(scorer, facts[row:], counts[decision], objects[object_row:], object_counts[decision])
        for option in range(counts[decision]):
            scores[row + option] = scorer.scores[option]
        row += counts[decision]
        object_row += object_counts[decision]


@inlined
def _gather(padded: Any, mask: Any, rows: Any) -> int:
    """Copy the marked rows to the top of `rows`, and count them."""
    count = 0
    for row in range(len(mask)):
        if mask[row]:
            for column in range(rows.shape[1]):
                rows[count, column] = padded[row, column]
            count += 1
    return count


@inlined
def _softmax(scores: Matrix, count: int, legal: Any, probabilities: Matrix) -> None:
    best = scores[0]
    for row in range(count):
        best = max(best, scores[row])
    total = np.float32(0)
    for row in range(count):
        scores[row] = math.exp(scores[row] - best)
        total += scores[row]
    row = 0
    for option in range(len(legal)):
        if legal[option]:
            probabilities[option] = scores[row] / total
            row += 1


def _score_padded(
    scorer: Scorer, facts: Any, legal: Any, objects: Any, present: Any, rows: Any, object_rows: Any, results: Matrix
) -> None:
    """`rows` and `object_rows` are working memory for one decision."""
    for decision in range(len(legal)):
        count = _gather(facts[decision], legal[decision], rows)
        if count:
            score(scorer, rows, count, object_rows, _gather(objects[decision], present[decision], object_rows))
            _softmax(scorer.scores, count, legal[decision], results[decision])


@cache
def _bound_decide() -> Any:
    return bound(_decide, make_scorer(None, (), 1), _TABLE, _TABLE, np.zeros(1))


@cache
def _bound_score_batch() -> Any:
    return bound(_score_batch, make_scorer(None, (), 1), _TABLE, _COUNTS, _TABLE, _COUNTS, np.zeros(1, np.float32))


@cache
def _bound_score_padded(dtype: type) -> Any:
    padded: Any = np.zeros((1, 1, 1), dtype)
    results = np.zeros((1, 1), np.float32)
    return bound(_score_padded, make_scorer(None, (), 1), padded, _MASK, padded, _MASK, _TABLE, _TABLE, results)


class _PerThread(threading.local):
    scorer: Scorer
    max_options = 0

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
        if memory.max_options < options:
            memory.max_options = max(options, _USUAL_OPTIONS)
            memory.scorer = make_scorer(self, self.schema.facts, memory.max_options, self.schema.object_facts)
        return memory.scorer

    def answer(self, question: Question, *, temperature: float | None = None, rng: Any = None) -> Decision:
        if temperature is None and rng is None:
            names = question.names
            probabilities = np.empty(len(names))
            best = _bound_decide()(self._scorer(len(names)), question.rows, question.objects, probabilities)
            if best >= 0:
                return Decision(names[best], dict(zip(names, probabilities.tolist())))  # noqa: B905 (slow)
        return super().answer(question, temperature=temperature, rng=rng)

    def score_question(self, question: Question) -> list[float]:
        count = len(question.rows)
        scorer = self._scorer(count)
        _bound_decide()(scorer, question.rows, question.objects, np.empty(count))
        return scorer.scores[:count].tolist()

    def score_batch(self, batch: Batch) -> Matrix:
        scores = np.empty(len(batch.rows), np.float32)
        scorer = self._scorer(int(batch.counts.max(initial=1)))
        _bound_score_batch()(scorer, batch.rows, batch.counts, batch.objects, batch.object_counts, scores)
        return scores

    def score_padded(self, facts: Any, legal: Any, objects: Any, present: Any) -> Matrix:
        is_single = facts.dtype == np.float32 and (objects.dtype == np.float32 or not objects.size)
        dtype = np.float32 if is_single else np.float64
        probabilities = np.zeros(legal.shape, np.float32)
        _bound_score_padded(dtype)(
            self._scorer(legal.shape[1]),
            np.ascontiguousarray(facts, dtype),
            np.ascontiguousarray(legal),
            np.ascontiguousarray(objects, dtype),
            np.ascontiguousarray(present),
            np.empty(facts.shape[1:]),
            np.empty(objects.shape[1:]),
            probabilities,
        )
        return probabilities
