"""The page's reading and printing of numbers, run in Node.js."""

import json
import shutil
import subprocess

import numpy as np
import pytest

from policy_lab.explore.page import module_urls

pytestmark = pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")


def call(module, function, calls):
    script = f"""
        const {{ {function} }} = await import({json.dumps(module_urls()[module])});
        console.log(JSON.stringify({json.dumps(calls)}.map((call) => {function}(...call))));
    """
    done = subprocess.run(["node", "--input-type=module"], input=script, capture_output=True, text=True, check=True)
    return json.loads(done.stdout)


def test_what_people_type():
    expected = {
        "1,000": [1000, 1],
        "-12,500": [-12500, -12.5],
        "1.000": [1],
        "0,125": [0.125],
        "1,5": [1.5],
        "1234,567": [1234.567],
        "1,000,000": [1e6],
        "1.000.000": [1e6],
        "1,000.5": [1000.5],
        "1.000,5": [1000.5],
        "1\N{NARROW NO-BREAK SPACE}000": [1000],
        "1\N{RIGHT SINGLE QUOTATION MARK}000.25": [1000.25],
        "1,00,000": [1e5],
        "\N{MINUS SIGN}3": [-3],
        "\N{FULLWIDTH DIGIT SEVEN}": [7],
        " +.5 ": [0.5],
        "2e3": [2000],
        "5.": [5],
    }
    expected |= {text: [] for text in ["-", "abc", "0x10", "Infinity", "1e999", "1 2", "1,2,3", "1.2.3", "5%", "--1"]}
    found = call("read-number.js", "readings", [[text, "."] for text in expected])
    assert dict(zip(expected, found, strict=True)) == expected
    assert call("read-number.js", "readings", [["1.000", ","], ["1.5", ","]]) == [[1, 1000], [1.5]]


def test_a_number_in_any_convention_is_among_its_readings():
    rng = np.random.default_rng(0)
    cases = []
    for _ in range(1000):
        decimals = int(rng.integers(5))
        number = round(float(rng.normal() * 10.0 ** rng.integers(9)), decimals)
        thousands, mark = [(",", "."), (".", ","), (" ", ","), ("'", "."), ("", "."), ("", ",")][rng.integers(6)]
        cases.append((f"{number:,.{decimals}f}".translate({ord(","): thousands, ord("."): mark}), mark, number))
    found = call("read-number.js", "readings", [case[:2] for case in cases])
    assert not [case for case, readings in zip(cases, found, strict=True) if case[2] not in readings]


def test_printed_numbers_keep_the_digits_that_were_written():
    numbers = [123456789, 1234.56, float(np.float32(82.63)), 1 / 3, 98765.4321, -0.5]
    printed = call("format.js", "formatNumber", [[number] for number in numbers])
    assert printed == ["123456789", "1234.56", "82.63", "0.3333", "98765", "-0.5"]
