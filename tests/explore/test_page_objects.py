"""Objects, and a game's own pictures, in real browsers."""

import base64
import io

import numpy as np
import pytest
from browsers import PHONE
from PIL import Image
from sample_pages import ORCHARD_POLICY, Orchard, orchard_moments
from selenium.webdriver import Keys

from policy_lab.explore import explore, pictures

pytestmark = pytest.mark.slow


def answer(state):
    return pytest.approx(ORCHARD_POLICY.decide(state).probabilities, abs=1e-5)


def shown_objects(page):
    return page.value("all('.panel:first-child .objects [scope=col]').map((e) => e.dataset.name)")


def test_objects_are_shown_edited_moved_and_removed(visit):
    page = visit("orchard")
    state, _ = next(orchard_moments(100))
    assert page.value("all('.panel:first-child .pager span')[1].textContent") == "5 of 9 objects"
    assert "offset trees from the picker" in page.text(".objects tbody th")
    page.resize({"width": 690, "height": 800})  # one panel wide, so that all six options fit
    page.wait_for("all('.panel:first-child .bar').length === 6")
    assert page.probabilities() == answer(state)

    page.click(".objects .pager button:last-child")
    cell = "[aria-label='offset of object 9']"
    assert page.find(cell).get_property("value") == str(state["objects"][8]["offset"])
    before = page.probabilities()
    page.type_over(cell, "-25")
    state["objects"][8]["offset"] = -25
    assert before != page.probabilities() == answer(state) and "so it uses -20" in page.text(".note")

    edited = page.probabilities()
    page.value("arguments[0].focus()", page.find("[data-name='object 9']"))
    page.press(Keys.LEFT, Keys.LEFT)
    assert shown_objects(page)[-3:] == ["object 9", "object 7", "object 8"] and page.probabilities() == edited

    while shown_objects(page):
        page.click(".objects td > button")
    assert page.probabilities() == answer({**state, "objects": []}) and "no objects" in page.text(".objects th")
    page.click(".undo")
    assert page.probabilities() == before


def test_the_board_shows_exactly_the_pictures_that_the_game_drew(visit):
    page = visit("orchard", PHONE)
    drawn = [picture for _, picture in orchard_moments(100)]
    for time in (0, 1, 7, Orchard.max_decisions, 2):
        page.seek(time)
        shown = Image.open(io.BytesIO(base64.b64decode(page.board().partition(",")[2])))
        assert np.array_equal(shown.convert("RGB"), drawn[time])


def test_the_page_says_where_its_pictures_end(tab, tmp_path, monkeypatch):
    monkeypatch.setattr(pictures, "MAX_PICTURES", 5)
    tab.open(explore(["first"], tmp_path / "a.html", game=Orchard(), seeds="100", score_seeds="100", workers=1))
    tab.seek(4)
    assert not tab.texts(".board p")
    tab.seek(5)
    assert "only the first 5 pictures" in tab.text(".board p") and tab.text(".which") == "decision 6 of 25"


class Uncopyable(Orchard):
    def start(self, seed):
        super().start(seed)
        self.connection = (line for line in ())


def test_a_game_that_cannot_be_copied_is_shown_without_the_search(tab, tmp_path):
    options = {"game": Uncopyable(), "seeds": "100", "score_seeds": "100", "workers": 1}
    tab.open(explore([ORCHARD_POLICY], tmp_path / "a.html", **options))
    tab.press("n", Keys.RIGHT)
    assert tab.time() == 1 and "cannot be copied" in tab.text("#summary") and tab.probabilities()
    assert "search" not in " ".join(tab.texts("nav, .key li, article, figure"))
    assert not tab.texts("#disagreement") and not tab.value("faults")
