"""Our use of numba: its cache, and the functions that only compiled code calls."""

import numba
import pytest
from helpers import ROOT, run_python

from oracle.jit.compiler import entry, inlined, jitable

PROGRAM = """
from oracle.jit.compiler import entry, jitable

@jitable
def double(number):
    return 2 * number

def answer(number):
    return double(number) + 2

for attempt in range(6):
    entry.cache_clear()
    compiled = entry(answer)
    print(compiled(20), "loaded" if compiled.stats.cache_hits else "compiled")
    damaged = {1: "*.nbc", 3: "*.nbi"}.get(attempt, "none")
    for path in __import__("pathlib").Path("cache").rglob(damaged):
        path.write_bytes(path.read_bytes()[:60])
"""


def test_a_truncated_cache_is_compiled_again_and_replaced(tmp_path):
    (tmp_path / "mine.py").write_text(PROGRAM)
    outcome = run_python("mine.py", cwd=tmp_path, NUMBA_CACHE_DIR=str(tmp_path / "cache"), PYTHONPATH=str(ROOT))
    assert outcome.out.splitlines() == ["42 compiled", "42 loaded"] * 3, outcome.err
    assert outcome.err.count("Compiling") == 1


@jitable
def halve(number):
    if number % 2:
        raise ValueError("odd")
    return number // 2


@inlined
def quarter(number):
    return halve(halve(number))


def eighth(number):
    return halve(quarter(number))


def test_inner_functions_serve_our_entries_and_a_users_own_numba_code():
    for compiled in (entry(eighth), numba.njit(eighth)):
        assert compiled(40) == 5
        with pytest.raises(ValueError, match="odd"):
            compiled(6)
