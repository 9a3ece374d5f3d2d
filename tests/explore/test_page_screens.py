"""The pages of models that play from the screen, and of games that draw their own pictures, in real browsers."""

from itertools import combinations

import pytest
from browsers import DESKTOP, PHONE
from selenium.webdriver import ActionChains
from test_page_layout import inside, overlap

from oracle.games import make_game
from oracle.play.arena import Arena, Sampling
from policy_lab.players import find_player

pytestmark = pytest.mark.slow

BOXES = "Object.fromEntries(all('.board g').map((e) => [e.dataset.name, e.querySelector('path').getAttribute('d')]))"
# Firefox counts a wide margin for the outline into an element's rectangle, so this asks for the letters' own.
LABELS = """all(".board text").map((label) => {
    const { x, y, width, height } = label.getBBox();
    const { a: scale, e: left, f: top } = label.getScreenCTM();
    return new DOMRect(left + scale * x, top + scale * y, scale * width, scale * height).toJSON();
})"""


def test_each_box_is_where_its_column_says(visit):
    game, policy = find_player(make_game("atari:SpaceInvaders", max_frames=1200), "invaders")
    *_, state = Arena(game, policy, sampling=Sampling(1.0, most=151)).play(100).kept.states(game.schema)
    page = visit("invaders")
    page.seek(150)
    boxes = page.value(BOXES)
    assert len(boxes) == len(state["objects"]) + 1 > 10
    for number, facts in enumerate(state["objects"], 1):
        centre, _, reach = boxes[f"object {number}"].split("M")[2].partition("l")
        expected = state["player_x"] + facts["dx"], state["player_y"] + facts["dy"], 3 * facts["vx"], 3 * facts["vy"]
        assert list(map(float, f"{centre} {reach}".split())) == pytest.approx(expected, abs=0.5)
    assert {"player", f"1 {state['objects'][0]['kind']}"} <= set(page.texts(".board text"))
    decision = policy.decide(state)
    assert page.text(".likely .chosen") == f"✓ {decision.choice}{decision.probabilities[decision.choice]:.0%}"

    page.value("all(\"[scope=col][data-name='object 2']\")[0].scrollIntoView({ block: 'center' })")
    ActionChains(page.driver, 0).move_to_element(page.find("[scope=col][data-name='object 2']")).perform()
    assert page.value("all('.board .pointed').map((e) => e.dataset.name)") == ["object 2"]
    page.click("[aria-label='Remove object 2']")
    assert page.value(BOXES).keys() == boxes.keys() - {"object 2"}


@pytest.mark.parametrize("size", [DESKTOP, PHONE], ids=["desktop", "phone"])
@pytest.mark.parametrize("name", ["invaders", "mixed", "boss"])
def test_the_boxes_names_are_legible_and_the_rows_keep_still(visit, name, size):
    page = visit(name, size)
    listed = set()
    for time in (0, 40, 90, 150):
        page.seek(time)
        labels = page.value(LABELS)
        # The letters fill the middle of a line.
        letters = [{**box, "top": box["top"] + 2, "bottom": box["bottom"] - 2} for box in labels]
        assert all(box["height"] >= 10 for box in labels) and not any(
            overlap(*pair) for pair in combinations(letters, 2)
        )
        assert all(inside({**box, "bottom": box["bottom"] - 2}, page.boxes(".board")[0]) for box in letters)
        assert page.value("document.documentElement.scrollWidth") <= size["width"]
        listed.add(tuple(page.texts(".panel:first-child .shared .name")[:11]))
    assert "player" in page.texts(".board text") and len(listed) == 1


def test_a_film_and_pictures_keep_one_time(visit):
    page = visit("mixed")
    page.seek(8 * 20)
    assert [each.split(" of ")[0] for each in page.texts(".which")] == ["decision 21"] * 2
    assert page.text("#clock") == "0:02.7" and all("70 seconds" in each for each in page.texts(".labels .meaning"))
    assert "The white box" in page.text("#drawing") and "robot" in page.text("#drawing")


def test_a_hit_shows_the_picture_after_it_and_the_decision_before(visit):
    page = visit("boss")
    page.press("d")
    assert page.text(".status").startswith("✕ Lost a life after") and "lives lost 1" in page.text(".counters")
    assert "led to" in page.text(".which") and "1.5 seconds" in page.text(".labels .meaning")


def test_a_game_that_reaches_its_cap_is_not_called_over(visit):
    page = visit("invaders")
    page.seek(10_000)
    assert "limit of length: score" in page.text(".status")


def test_an_environments_numbers_have_their_meanings(visit):
    page = visit("cartpole", PHONE)
    assert page.texts(".option-notes td") == ["Push cart to the left", "Push cart to the right"]
    assert page.texts(".shared .meaning")[2] == "Pole Angle"
