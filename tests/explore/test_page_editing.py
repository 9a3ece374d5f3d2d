"""Editing and reordering facts, and the plot of one fact, in real browsers. Python's answers are the reference."""

from copy import deepcopy

import numpy as np
import pytest
from browsers import PHONE
from sample_pages import HOSTILE, OFFERS_POLICY, offers
from selenium.webdriver import ActionChains, Keys

from oracle.games import make_game
from oracle.play.arena import Arena, Sampling

pytestmark = pytest.mark.slow

PRICE = "[aria-label='price of o1']"


def answer(policy, state):
    return pytest.approx(policy.decide(state).probabilities, abs=1e-5)


def with_price(request, price):
    changed = deepcopy(request)
    changed["options"]["o1"]["price"] = price
    return changed


def test_the_page_answers_as_python_does(visit, pacman):
    page = visit("pacman")
    kept = Arena(make_game("pacman"), pacman, sampling=Sampling(1.0)).play(100).kept
    states = list(kept.states(pacman.schema))
    for index in (0, 333, 2000):
        page.seek(int(kept.notes["time"][index]))
        state = states[index]
        assert page.probabilities() == answer(pacman, state)
    before = page.probabilities()
    choice = pacman.decide(state).choice
    page.type_over(f"[aria-label='ghost of {choice}']", "0,5")
    page.select(f"[aria-label='ghost_coming of {choice}']", "yes")
    state["options"][choice] |= {"ghost": 0.5, "ghost_coming": True}
    assert before != page.probabilities() == answer(pacman, state)
    assert f"chooses {pacman.decide(state).choice}" in page.text(".verdict")
    page.click(".undo")
    assert page.probabilities() == before


def test_typed_numbers_are_read_as_meant_or_asked_about(visit):
    page = visit("table", PHONE)
    request = offers()[0]
    page.type_over(PRICE, "1,000")
    assert page.text(".note") == "o1: Do you mean 1000 or 1?" and not page.probabilities()
    page.click(".note button")
    assert page.probabilities() == answer(OFFERS_POLICY, with_price(request, 1000))
    assert page.has_focus(PRICE) and not page.texts(".note")

    page.type_over(PRICE, "2 500,5")
    assert page.text(".note") == "o1: The model reads no value above 1000, so it uses 1000."
    assert page.probabilities() == answer(OFFERS_POLICY, with_price(request, 2500.5))


def test_bad_input_gets_plain_words_and_the_focus_stays(visit):
    page = visit("table", PHONE)
    for typed, words in [
        ("12 dn", "“12 dn” is not a number"),
        ("-1", "cannot be below 0"),
        ("", "cannot be left empty"),
    ]:
        page.type_over(PRICE, typed)
        page.press(Keys.ENTER)
        assert words in page.text(".note.problem") and page.text(".verdict").startswith("No answer until")
        assert page.has_focus(PRICE) and page.find(PRICE).get_property("value") == typed
        assert not page.probabilities() and page.time() == 0
    page.resize({**PHONE, "width": 420, "height": 400})  # as when a phone's keyboard opens
    page.press("4", "2")
    assert page.has_focus(PRICE) and page.probabilities() == answer(OFFERS_POLICY, with_price(offers()[0], 42))
    page.press(Keys.TAB)
    assert page.value("document.activeElement.closest('.facts') !== null") and not page.has_focus(PRICE)


def test_a_click_on_a_cell_pauses_and_keeps_the_cell(visit):
    page = visit("racing")
    for time in range(30, -1, -1):  # so that the headings above the cell have reached their full height
        page.seek(time)
    page.value("all('[aria-label=speed]')[0].scrollIntoView({ block: 'center' })")
    page.press(" ")
    page.wait_for("scrub.value > 2")
    actions = ActionChains(page.driver, 0)
    [cell] = page.boxes("[aria-label=speed]")
    actions.w3c_actions.pointer_action.move_to_location(int(cell["x"]) + 20, int(cell["y"]) + 13)
    actions.click().perform()
    assert page.text("#play") == "Play" and page.has_focus("[aria-label=speed]")


def test_an_option_that_an_edit_makes_the_choice_gets_a_column(visit):
    page = visit("racing", PHONE)
    before = set(page.probabilities())
    choices = set()
    for fact, value in [("speed", "39"), ("left_90", "0.5"), ("left_40", "1"), ("ahead", "4"), ("right_40", "0.5")]:
        page.type_over(f"[aria-label={fact}]", value)
        chosen = page.value("all('.facts .chosen')[0].dataset.name")
        assert f"chooses {chosen}" in page.text(".verdict") and page.has_focus(f"[aria-label={fact}]")
        assert page.find(f"[aria-label={fact}]").get_property("value") == value
        choices.add(chosen)
    assert choices - before and len(page.probabilities()) == len(before)


def test_only_a_fact_that_cannot_be_negative_gets_the_number_pad(visit):
    page = visit("table", PHONE)
    assert page.find(PRICE).get_attribute("inputmode") == "decimal"
    assert page.find("[aria-label='user.age']").get_attribute("inputmode") == "text"


def test_options_move_by_pointer_and_by_keyboard(visit):
    page = visit("table")
    before = page.probabilities()
    first, second, third = before
    held = f"[data-name={first}]"
    ActionChains(page.driver, 0).drag_and_drop(page.find(held), page.find(f"[data-name={third}]")).perform()
    assert list(page.probabilities()) == [second, third, first]
    page.value("arguments[0].focus()", page.find(held))
    page.press(Keys.LEFT)
    assert list(page.probabilities()) == [second, first, third] and page.has_focus(held)
    page.press(Keys.LEFT, Keys.LEFT)
    assert list(page.probabilities()) == [first, second, third] and page.time() == 0
    assert page.probabilities() == before and "still chooses" in page.text(".verdict")


def test_a_name_that_is_markup_stays_text(visit):
    page = visit("table")
    page.click("#next")
    page.select(".plotted-option", HOSTILE)
    assert page.probabilities() == answer(OFFERS_POLICY, offers()[1])
    assert page.value("document.images.length") == 0


def plotted(page, series):
    page.wait_for("all('.plot-part')[0].ariaBusy === 'false'")
    points = page.value(f"all('.chart .{series} circle').map((e) => [e.dataset.value, e.dataset.probability])")
    return {value: float(probability) for value, probability in points}


def test_the_plot_shows_how_a_probability_moves_with_a_fact(visit):
    page = visit("table")
    requests = offers()

    def probability(request, price):
        return OFFERS_POLICY.decide(with_price(request, float(price))).probabilities["o1"]

    page.select(".plotted-option", "o1")
    page.select(".plotted-fact", "price")
    own = plotted(page, "own")
    assert len(own) > 20 and own == pytest.approx({price: probability(requests[0], price) for price in own}, abs=1e-5)
    means = plotted(page, "mean")
    expected = {price: np.mean([probability(request, price) for request in requests]) for price in means}
    assert len(means) > 20 and means == pytest.approx(expected, abs=1e-5) and page.text(".averaged") == "30"
    assert {"price of o1", "probability of o1"} <= set(page.texts(".chart text"))

    page.type_over(PRICE, "950")
    assert plotted(page, "present") == pytest.approx({"950": probability(requests[0], 950)}, abs=1e-5)
    page.select(".plotted-fact", "colour")
    request = with_price(requests[0], 950)
    for colour in ("blue", "red"):
        request["options"]["o1"]["colour"] = colour
        assert plotted(page, "own")[colour] == pytest.approx(probability(request, 950), abs=1e-5)
