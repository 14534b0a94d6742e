"""Whole games on the page, in a real Chromium: the one on the PATH, or the one that CHROMIUM names."""

import os
import re
import shutil
import threading

import pytest
from helpers import DICE, TILES, game_site, served
from playwright.sync_api import expect, sync_playwright

import dungeon_agents
from dungeon_agents._play.server import listen, serving
from dungeon_envs._api import opening

CHROMIUM = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
OFFLINE += ["--no-first-run", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
SMALLEST_TEXT = """Math.min(...[...document.querySelectorAll("body *")].filter((one) => one.offsetParent)
    .map((one) => parseFloat(getComputedStyle(one).fontSize)))"""
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not CHROMIUM, reason="no chromium is on the PATH, and CHROMIUM is unset"),
]
expect.set_options(timeout=120_000)  # a first request may compile kernels


@pytest.fixture(scope="module")
def chromium():
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE) as browser:
        yield browser


@pytest.fixture
def open_page(chromium):
    """A script's error, or a request to anywhere else, fails the test."""
    faults, pages = [], []

    def open_at(port, **device):
        page, home = chromium.new_page(**device), f"http://127.0.0.1:{port}/"
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
        page.on("request", lambda one: one.url.startswith((home, "data:", "blob:")) or faults.append(one.url))
        page.goto(home)
        pages.append(page)
        return page

    yield open_at
    for page in pages:
        page.close()
    assert faults == []


def moves_made(site):
    return [event["action"] for event in site.sitting.events if event.get("seat") == 0]


def test_a_tile_game_with_the_pointer_and_its_record_in_the_replay(open_page, tmp_path):
    site = game_site(TILES, [None, "heuristic"], tile_set="small")
    with served(site) as port:
        page = open_page(port)
        preview, rival = page.locator("#spot-b2 .preview"), page.locator("figure img").last
        expect(preview).to_be_hidden()
        page.hover("#spot-b2")
        expect(preview).to_be_visible()
        empty_board = rival.get_attribute("src")
        for space in range(6):
            expect(page.locator(".spot")).to_have_count(6 - space)
            page.keyboard.press("r")
            page.click("#turn")
            page.locator(".spot").first.click()
        expect(page.locator("#result")).to_have_text("Won by Player 1 (heuristic).")
        expect(page.locator("#mistakes li").first).to_contain_text("It cost")
        assert (moves_made(site), rival.get_attribute("src") == empty_board) == ([*range(2, 24, 4)], False)
        with page.expect_download() as download:
            page.click("#record")
        download.value.save_as(tmp_path / "game.json")
        page.click("#new-game")
        expect(page.locator(".spot")).to_have_count(6)

    with served(game_site(tmp_path / "game.json")) as port:
        page = open_page(port)
        expect(page.locator("#verdict")).to_contain_text("a1 turn 2")
        page.keyboard.press("ArrowRight")
        expect(page.locator("#verdict")).to_contain_text("Player 1 (heuristic)")
        page.reload()
        expect(page.locator("#verdict")).to_contain_text("Player 1 (heuristic)")
        expect(page.locator("#graph > svg polyline")).to_have_count(2)
        expect(page.locator("#judging")).to_be_empty()
        expect(page.locator("#about")).to_have_text("game.json. Won by Player 1 (heuristic).")
        expect(page.locator("#graph > svg .estimated")).to_have_count(1)
        expect(page.locator("#verdict dd img")).to_have_count(2)  # the played tile, and the best beside it
        expect(page.locator(".spot .best-turn")).to_have_count(6)
        expect(page.locator(".spot .best-value").first).to_contain_text("≈")
        page.keyboard.press("m")
        expect(page.locator("#verdict dd").last).to_have_text(re.compile("[1-9]"))


def test_the_small_set_by_keyboard_alone_with_exact_hints(open_page):
    site = game_site(TILES, tile_set="small")
    with served(site) as port:
        page = open_page(port)
        expect(page.locator(".spot")).to_have_count(6)
        assert not page.is_visible("#spot-a1 .preview")
        for key in ("ArrowDown", "ArrowDown", "ArrowRight", "h"):
            page.keyboard.press(key)
        expect(page.locator("#unit")).to_contain_text("exact")
        expect(page.locator("#spot-b2")).to_be_focused()
        for spaces in range(6, 0, -1):
            expect(page.locator(".spot .best-value")).to_have_count(spaces)
            while page.evaluate("!document.activeElement.id.startsWith('hint-')"):
                page.keyboard.press("Tab")
            page.keyboard.press("Enter")  # goes to that move's space, with the tile turned
            page.keyboard.press("Enter")
        expect(page.locator("#review-title")).to_have_text("No mistakes.")


def test_a_dice_game_on_a_phone_with_a_name_that_looks_like_markup(open_page):
    rival = dungeon_agents.load("heuristic", DICE)
    rival.name = "<img src=x onerror=alert(1)>" + 40 * "w"
    site = game_site(DICE, [None, rival], goal=4, challenge_cards=1)
    with served(site) as port:
        page, skips = open_page(port, **PHONE), 0
        while True:
            expect(page.locator("#moves button, button.thing, #skip:visible, #ending:visible").first).to_be_visible()
            assert page.evaluate(SMALLEST_TEXT) >= 12
            assert page.evaluate("document.documentElement.scrollWidth") <= 360
            if page.is_visible("#ending"):
                break
            if page.is_visible("#skip"):
                page.keyboard.press("s")
                skips += 1
                continue
            if page.locator("button.thing").count():
                page.locator("button.thing").first.tap()
            with page.expect_response("**/move"):
                page.locator("#moves button").last.click()
            page.wait_for_timeout(50)
        expect(page.locator(".track").last).to_contain_text(rival.name)
        assert (skips > 0, site.sitting.position.is_over, page.locator("img[src=x]").count()) == (True, True, 0)
        assert any(action >= 64 for action in moves_made(site)), "no challenge"
        assert any(32 < action < 64 for action in moves_made(site)), "no dice were kept"


def test_a_double_click_a_stale_tab_a_reload_and_a_stopped_server(open_page):
    site = game_site(TILES)
    with served(site) as port:
        page, stale = open_page(port), open_page(port)
        expect(stale.locator(".spot")).to_have_count(16)
        page.dblclick("#spot-a1")
        expect(page.locator(".spot")).to_have_count(15)
        page.locator("#spot-b1").dispatch_event("click", {"detail": 2})  # a slow second click, on a new button
        stale.click("#spot-c3")
        expect(stale.locator("#message")).to_contain_text("nothing was played")
        page.reload()
        for tab in (page, stale):
            expect(tab.locator(".spot")).to_have_count(15)
        assert moves_made(site) == [0]
    page.click("#spot-b1")
    expect(page.locator("#message")).to_contain_text("The server has stopped")


def test_a_stale_request_for_hints_does_not_say_that_nothing_was_played(open_page):
    with served(game_site(TILES, tile_set="small")) as port:
        page, stale = open_page(port), open_page(port)
        expect(stale.locator(".spot")).to_have_count(6)
        page.click("#spot-a1")
        expect(page.locator(".spot")).to_have_count(5)
        stale.click("#hint")
        expect(stale.locator(".spot .best-value")).to_have_count(5)
        assert not stale.is_visible("#message")
        stale.reload()
        expect(stale.locator(".spot .best-value")).to_have_count(5)


def with_dice(site, *events):
    """Begin the first turn with these events: a tuple is a roll, and a number an action."""
    position = site.sitting.position.play(0)
    for event in events:
        (position.force if isinstance(event, tuple) else position.play)(event)
    return site


def test_dice_explain_their_rules_and_buttons_and_both_dice_of_a_pair_may_be_clicked(open_page):
    with served(with_dice(game_site(DICE, goal=5), (0, 0, 0, 1, 1, 2))) as port:
        page = open_page(port)
        page.click("#show-rules")
        expect(page.locator("#rules")).to_contain_text("Bank 5 cards or more")
        for clicks, pressed in (((3, 4), 2), ((3, 4), 0), ((3,), 2), ((3,), 0), ((4,), 2), ((0, 1, 2), 5)):
            for number in clicks:
                page.click(f"#thing-{number}")
            expect(page.locator(".thing[aria-pressed=true]")).to_have_count(pressed)
        expect(page.locator("#move-35")).to_contain_text("banks 1 card, for 1 in all")
        expect(page.locator("#move-3")).to_contain_text("rolls 1 die, with 1 card at stake")


def test_a_lost_turn_says_why_and_a_late_click_on_skip_plays_nothing(open_page):
    def loses(seed):
        return site.sitting.position.copy().redraw(seed).play(3).draw().view()["turns"] == 2

    site = with_dice(game_site(DICE, max_turns=2), (0, 0, 0, 1, 1, 2))
    site.sitting.position.redraw(next(filter(loses, range(100))))
    with served(site) as port:
        page = open_page(port)
        for button in ("#thing-0", "#thing-3", "#move-3"):
            page.click(button)
        expect(page.locator("#skip")).to_be_visible()
        box = page.locator("#skip").bounding_box()
        page.click("#skip")
        expect(page.locator("#setback")).to_contain_text(
            "No die matches another, in the roll or on the wall, so the turn is lost, with 1 card"
        )
        assert (
            page.evaluate("([x, y]) => document.elementFromPoint(x, y).closest('button')", [box["x"] + 9, box["y"] + 9])
            is None
        )


def test_a_challenge_states_its_odds_and_a_game_that_is_cut_off_says_so(open_page):
    with served(with_dice(game_site(DICE, [None, None], challenge_cards=1), (0, 0, 0, 1, 2, 3), 33)) as port:
        expect(open_page(port).locator("#move-64")).to_contain_text("takes 1 card from player 0 with a chance of 49.97")
    with served(with_dice(game_site(DICE, max_turns=1), (0, 0, 0, 1, 2, 3), 33)) as port:
        expect(open_page(port).locator("#result")).to_have_text("Cut off at the limit on turns, unfinished.")


def test_two_people_hand_over_and_a_series_shows_each_finished_board(open_page, tmp_path):
    site = game_site(TILES, [None, None], tile_set="generated", board="2x2", series=2)
    with served(site) as port:
        page = open_page(port)
        for move in range(16):
            expect(page.locator(".spot")).to_have_count(4 - move % 8 // 2)
            page.locator(".spot").first.dblclick(delay=30)
            if move == 7:
                expect(page.locator("#headline")).to_have_text("Game 1 of 2 is over")
                page.click("#go-on")
            if move < 15:
                expect(page.locator("#headline")).to_have_text(f"Over to Player {1 - move % 2}")
                assert (page.locator("figure").count(), sum("seat" in event for event in site.sitting.events)) == (
                    0,
                    move + 1,
                )
                page.click("#go-on")
        expect(page.locator("#record")).to_be_visible()
    (tmp_path / "game.json").write_text(site.sitting.record())
    one_game = opening(site.support.game, site.sitting.rules.model_copy(update={"series": 1}))
    for event in site.sitting.events[:12]:
        one_game.force(event["chance"]) if "chance" in event else one_game.play(event["action"])
    first, total = one_game.view()["scores"][0], site.sitting.position.view()["scores"][0]
    with served(game_site(tmp_path / "game.json")) as port:
        page = open_page(port)
        for step, own, in_all in ((8, first, first), (17, total - first, total)):
            page.locator("#slider").fill(str(step))
            expect(page.locator("figcaption").first).to_have_text(re.compile(f": {own} points?, {in_all} in all"))


def test_a_placement_does_not_scroll_a_short_window(open_page):
    with served(game_site(TILES)) as port:
        page = open_page(port, viewport={"width": 900, "height": 420})
        page.locator("#spot-d4").scroll_into_view_if_needed()
        scrolled = page.evaluate("scrollY")
        page.click("#spot-d4")
        expect(page.locator(".spot")).to_have_count(15)
        assert (page.evaluate("scrollY"), scrolled > 100) == (pytest.approx(scrolled, abs=1), True)


def test_the_table_is_shown_while_a_player_thinks_and_values_are_worked_out(open_page, monkeypatch, tmp_path):
    class Slow:
        def act(self, observations, masks):
            may_move.wait()
            return masks.argmax(axis=1)

    may_move, may_advise = threading.Event(), threading.Event()
    advise = type(game_site(DICE).support.playing).advise
    monkeypatch.setattr(
        type(game_site(DICE).support.playing), "advise", lambda *arguments: may_advise.wait() and advise(*arguments)
    )
    dungeon_agents.evaluate(DICE, "random", "random", episodes=1, record=tmp_path, goal=3)
    with (
        served(game_site(DICE, [Slow(), None], goal=20)) as port,
        served(game_site(tmp_path / "game-00000.json")) as other,
    ):
        page, replay = open_page(port), open_page(other)
        expect(page.locator("#prompt")).to_have_text("Player 0 (Slow) is thinking…")
        may_move.set()
        page.click("#skip")
        page.click("#hint")
        expect(page.locator("#unit")).to_have_text("Working out the values…")
        expect(replay.locator("#verdict")).to_contain_text("being worked out")
        expect(replay.locator(".track")).to_have_count(2)
        may_advise.set()
        expect(page.locator("#unit")).to_contain_text("exact")
        expect(replay.locator("#verdict")).to_contain_text("none (exact)")


def test_mistakes_are_listed_by_loss_and_seat_and_an_old_tab_takes_up_the_next_record(open_page, tmp_path):
    dungeon_agents.evaluate(DICE, "random", "optimal", episodes=2, record=tmp_path)
    with listen(None) as listener, serving(game_site(tmp_path / "game-00000.json"), listener):
        page = open_page(port := listener.getsockname()[1])
        expect(page.locator("#error-list button").first).to_be_visible()
        expect(page.locator("#judging")).to_be_empty()
        losses = list(map(float, page.locator("#error-list b").all_inner_texts()))
        steps = sorted(int(one) for one in re.findall(r"step (\d+)", page.inner_text("#error-list")))
        assert (losses, min(losses) > 0) == (sorted(losses, reverse=True), True)
        page.locator("#error-list button").first.click()
        expect(page.locator("#verdict dd").last).to_have_text(f"{losses[0]:.3f} (exact)")
        page.locator("#slider").fill(str(steps[1] - 1))
        page.keyboard.press("b")
        expect(page.locator("#slider")).to_have_value(str(steps[0] - 1))
        page.select_option("#whose", "1")
        expect(page.locator("#error-list")).to_have_text("None was found.")
    with listen(port) as listener, serving(game_site(tmp_path / "game-00001.json"), listener):
        page.click("#forward")
        expect(page.locator("#about")).to_contain_text("game-00001.json")
        expect(page.locator("#slider")).to_have_value("0")
