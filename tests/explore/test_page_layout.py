"""What a newcomer can see and read, on every kind of page, in real browsers."""

from itertools import combinations

import pytest
from browsers import DESKTOP, PHONE
from helpers import random_policy, write_lines
from sample_pages import GAMES, PAGES
from selenium.webdriver import ActionChains

from oracle import declare
from policy_lab.explore import explore

pytestmark = pytest.mark.slow

# Goes through many moments, and gives what each one shows.
SURVEY = """Array.from({ length: 40 }, (_, step) => {
    scrub.value = Math.floor(Math.min(scrub.max, 400) * step / 40);
    scrub.dispatchEvent(new Event("input"));
    const boxes = (selector) => all(selector).map((e) => e.getBoundingClientRect().toJSON());
    const spills = (e) => e.scrollWidth > e.clientWidth + 1;
    return {
        verdict: all(".verdict")[0].textContent,
        chosen: all(".panel:first-child .options .chosen").map((e) => e.dataset.name),
        favourites: all(".panel:first-child .options .favourite").map((e) => e.dataset.name),
        spilt: all("html, article, nav, .facts th, .facts td").filter(spills).map((e) => e.outerHTML.slice(0, 200)),
        narrowest: Math.min(...boxes(".facts [scope=col]").map((box) => box.width)),
        labels: boxes(".card:first-child .labels span"),
        signs: all(".card:first-child .labels span").map((e) => e.textContent).join(""),
        firstCell: boxes(".facts input")[0].top,
        ended: all(".card:first-child.ended").length > 0,
        board: boxes(".board")[0],
    };
})"""


def overlap(first, second):
    across = min(first["right"], second["right"]) - max(first["left"], second["left"])
    return across > 0 and min(first["bottom"], second["bottom"]) > max(first["top"], second["top"])


def inside(box, outer):
    starts_within = all(box[side] >= outer[side] - 1 for side in ("left", "top"))
    return starts_within and all(box[side] <= outer[side] + 1 for side in ("right", "bottom"))


@pytest.mark.parametrize("size", [DESKTOP, PHONE], ids=["desktop", "phone"])
@pytest.mark.parametrize("name", PAGES)
def test_the_choice_and_the_favourite_are_always_in_view_and_nothing_overflows(visit, name, size):
    moments = visit(name, size).value(SURVEY)
    for moment in moments:
        [chosen] = moment["chosen"]
        assert moment["verdict"].startswith(f"Chose {chosen}.")
        assert chosen in moment["favourites"] or any(moment["verdict"].endswith(f" {x}.") for x in moment["favourites"])
        assert not moment["spilt"] and moment["narrowest"] >= 60
        assert not any(overlap(*pair) for pair in combinations(moment["labels"], 2))
        if moment["board"] and not moment["ended"] and name != "orchard":  # whose pictures are its own
            assert "✓" in moment["signs"] and "★" in moment["signs"]
            assert all(inside(label, moment["board"]) for label in moment["labels"])
    if name in ("racing", "pacman"):  # whose decisions all have the same rows
        tops = [round(moment["firstCell"]) for moment in moments]
        assert tops == sorted(tops), "the table jumps up and down"
    assert len({moment["verdict"] for moment in moments}) > 1


def test_every_option_can_be_paged_to(visit):
    page = visit("tetris", PHONE)
    total = int(page.text(".pager span").split()[2])
    chosen = page.value("all('.facts .chosen')[0].dataset.name")
    seen = page.probabilities()
    while page.find(".pager button:last-child").is_enabled():
        page.click(".pager button:last-child")
        assert chosen in page.probabilities()
        seen |= page.probabilities()
    assert len(seen) == total > 5 and sum(seen.values()) == pytest.approx(1)


@pytest.mark.parametrize("name", GAMES)
def test_a_phone_shows_both_players_and_keeps_the_controls(visit, name):
    page = visit(name, PHONE)
    screen = {"left": 0, "top": 0, "right": PHONE["width"], "bottom": PHONE["height"]}
    first, second = page.boxes(".card")
    assert first["top"] == second["top"] and not overlap(first, second)
    assert all(inside(box, screen) for box in page.boxes(".board, .timeline"))
    # A finger that scrolls starts with a press, here on the other player.
    ActionChains(page.driver, 0).click_and_hold(page.find(".card:last-child .status")).release().perform()
    page.value("scrollTo(0, document.body.scrollHeight)")
    assert page.value("scrollY > 500 && all('[type=radio]')[0].checked")
    assert all(inside(box, screen) for box in page.boxes("nav button, nav select, nav input"))


def test_a_finger_that_scrolls_neither_pauses_nor_changes_the_player(visit):
    page = visit("racing", PHONE)
    page.press(" ")
    for selector in (".card:last-child .status", ".panel input"):
        page.value("all(arguments[0])[0].dispatchEvent(new PointerEvent('pointerdown', { bubbles: true }))", selector)
    assert page.text("#play") == "Pause" and page.value("all('[type=radio]')[0].checked")


def test_of_very_many_facts_those_that_are_not_zero_are_listed(tab, tmp_path):
    facts = {f"cell_{number // 10}_{number % 10}": number == 150 for number in range(199)} | {"awake": False}
    log = write_lines(tmp_path / "log.jsonl", [{"state": {**facts, "options": {"a": {}, "b": {}}}, "choice": "a"}])
    policy = random_policy(declare(["a", "b"], shared=dict.fromkeys(facts, bool)))
    tab.open(explore([policy], tmp_path / "a.html", data=log))
    assert len(tab.texts(".shared select")) == 24 and {"awake", "cell_15_0"} <= set(tab.texts(".shared .name"))
    tab.click(".list-all")
    assert len(tab.texts(".shared select")) == 200 and not tab.value("faults")


@pytest.mark.parametrize("name", PAGES)
def test_the_page_explains_itself(visit, name):
    page = visit(name, PHONE)
    assert page.text(".role") == "trained model" and "Edit one" in page.text(".editable")
    assert {"✓", "★", "%"} <= set(page.texts(".key b"))
    page.click("#legend summary")
    legend = " ".join(page.texts("#legend dd"))
    assert "A fact is" in legend and ("The label is" if name == "table" else "higher is better") in legend
    assert bool(page.text("#drawing")) == (name not in ("doors", "table"))
    if name not in ("table", "orchard"):
        assert len(page.texts(".facts tr:has(input, select) .meaning")) == len(page.texts("tr:has(input, select)")) > 0

    assert len(page.texts("figure")) == len([caption for caption in page.texts("figcaption") if len(caption) > 80]) > 0
    axes = page.texts(".counts .axis")
    assert axes[0].startswith("label" if name == "table" else "search prefers") and " chose" in axes[1]
    # No name is broken into more lines than it has words.
    assert page.value("""all('.counts [scope], .counts td').every((cell) => {
        const range = new Range();
        range.selectNodeContents(cell);
        const lines = new Set([...range.getClientRects()].filter((box) => box.width).map((box) => Math.round(box.top)));
        return cell.closest('.upright') || lines.size <= cell.textContent.split(/[_ .]/).length;
    })""")
    assert page.value("all('figure svg').every((svg) => svg.clientWidth / svg.viewBox.baseVal.width > 0.9)")
    curves = page.value("all('figure svg[aria-label=\"The learning curve\"]').length")
    assert curves == (name in ("pacman", "racing", "flappy", "snake", "platformer"))
    assert (name == "tetris") == any(
        "one checkpoint, so there is no curve" in each for each in page.texts("figcaption")
    )
