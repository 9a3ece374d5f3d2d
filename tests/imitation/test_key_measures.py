import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from policy_lab.data.recordings.options import KeyOptions
from policy_lab.report.keys import KeyTally
from policy_lab.train.imitation.rare_keys import option_biases


def report(recorded, chosen, cuts=(), usable=None):
    """At 20 decisions a second. Bit 0 is the key a, bit 1 is b, and c is never held."""
    recorded, chosen = np.array([recorded, chosen], np.uint32)
    usable = np.ones(len(recorded), bool) if usable is None else np.array(usable, bool)
    columns = np.arange(len(recorded)) * 50_000, recorded, np.append(np.uint32(0), recorded[:-1]), chosen, usable
    tally = KeyTally("abc", 20)
    for part in np.split(np.arange(len(recorded)), cuts):
        tally.add(*(column[part] for column in columns))
    return tally.report()


def test_the_measures_are_those_worked_out_by_hand():
    found = report([0, 1, 1, 1, 0, 0, 2, 0, 0, 0], [0, 0, 0, 1, 1, 0, 0, 0, 0, 2])
    assert found["key_f1"] == {"a": pytest.approx(2 / 5), "b": 0}
    assert found["key_macro_f1"] == pytest.approx(0.2)
    assert found["exact_match"] == 0.5
    assert found["press_f1"] == 0.5  # a is pressed 100 ms late, and b 150 ms
    assert (found["key_changes_per_second"], found["recorded_key_changes_per_second"]) == (6, 8)
    assert found["baselines"]["repeat_last_keys"] == {
        "key_f1": {"a": pytest.approx(2 / 3), "b": 0},
        "key_macro_f1": pytest.approx(1 / 3),
        "exact_match": 0.6,
        "press_f1": 1,
        "key_changes_per_second": 8,
    }


def test_one_press_matches_one_press_only():
    assert report([0, 0, 1, 0, 0], [1, 0, 1, 0, 1])["press_f1"] == 0.5


def test_what_is_no_label_is_not_counted():
    found = report([1, 1, 2, 2], [1, 1, 1, 1], usable=[1, 1, 0, 0])
    assert (found["decisions"], found["key_f1"], found["press_f1"]) == (2, {"a": 1}, 1)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=3, max_size=40), st.data())
def test_it_does_not_matter_where_a_take_is_cut_into_parts(pairs, data):
    cuts = sorted(data.draw(st.sets(st.integers(1, len(pairs) - 1))))
    sides = list(zip(*pairs, strict=True))
    assert report(*sides, cuts) == report(*sides)


def test_a_key_that_is_never_the_likeliest_is_raised_until_it_is_pressed():
    options = KeyOptions(["a", "b"], ["a", "b", "none"])
    scores = np.log([[0.9, 0.01, 0.09]] * 40 + [[0.01, 0.01, 0.98]] * 50 + [[0.01, 0.3, 0.69]] * 10)
    recorded = np.array([1] * 40 + [0] * 57 + [2] * 3, np.uint32)
    assert option_biases(scores, recorded, options).tolist() == [0, 1, 0]
