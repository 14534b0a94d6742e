"""Whole games on the page, in a real Chromium: the one on the PATH, or the one that CHROMIUM names."""

import contextlib
import os
import re
import shutil
import threading

import numpy as np
import pytest
from helpers import DICE, TILES, game_site, served
from playwright.sync_api import expect, sync_playwright

import dungeon_agents
from dungeon_agents._contracts.playing import Advice
from dungeon_agents._play.background import Adviser
from dungeon_agents._play.graph import Graph
from dungeon_agents._play.server import listen, serving
from dungeon_envs._api import opening

CHROMIUM = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
OFFLINE += ["--no-first-run", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
SMALLEST_TEXT = """Math.min(...[...document.querySelectorAll("body *")].filter((one) => one.offsetParent)
    .map((one) => parseFloat(getComputedStyle(one).fontSize)))"""
WATCH_NEW_GAME = """void new MutationObserver(() => {
    if (!ending.hidden) window.wasDisabledAtFirst ??= document.querySelector("#new-game").disabled;
}).observe(ending, {attributes: true})"""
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


@pytest.fixture
def values_may_arrive(monkeypatch):
    """Each release of this semaphore lets one more position be judged."""
    permits, judge = threading.Semaphore(0), Adviser._judge
    monkeypatch.setattr(Adviser, "_judge", lambda *arguments: permits.acquire() and judge(*arguments))
    yield permits
    permits.release(1000)


@contextlib.contextmanager
def pressing(page, selector):
    """Hold the mouse's button as a person does: for 100 ms beyond what happens meanwhile, and without moving."""
    page.hover(selector)
    page.mouse.down()
    yield
    page.wait_for_timeout(100)
    page.mouse.up()


def press_during_a_poll(page, selector):
    element = page.wait_for_selector(selector)
    for _ in range(2):  # the first answer has been drawn by the time of the second
        page.wait_for_event("response")
    assert element.evaluate("element => element.isConnected")
    with pressing(page, selector):
        page.wait_for_event("response")


def test_a_tile_game_with_the_pointer_and_its_record_in_the_replay(open_page, tmp_path):
    site = game_site(TILES, [None, "heuristic"], tile_set="small")
    with served(site) as port:
        page = open_page(port)
        preview, rival = page.locator("#spot-b2 .preview"), page.locator("figure img").last
        expect(preview).to_be_hidden()
        page.hover("#spot-b2")
        expect(preview).to_be_visible()
        empty_board = rival.get_attribute("src")
        page.evaluate(WATCH_NEW_GAME)
        for space in range(6):
            expect(page.locator(".spot")).to_have_count(6 - space)
            page.keyboard.press("r")
            page.click("#turn")
            page.locator(".spot").first.click(delay=100)
        expect(page.locator("#result")).to_have_text("Won by Player 1 (heuristic).")
        assert page.evaluate("window.wasDisabledAtFirst")
        expect(page.locator("#mistakes li").first).to_contain_text("It cost")
        assert moves_made(site) == [*range(2, 24, 4)]
        assert rival.get_attribute("src") != empty_board
        with page.expect_download() as download:
            page.click("#record")
        download.value.save_as(tmp_path / "game.json")
        page.dispatch_event("#new-game:enabled", "click", {"detail": 2})  # a slow second click on the last space
        assert page.request.get(page.url + "state").json()["result"]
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
        expect(page.locator("#graph-note")).to_have_text("Every value is exact.")
        expect(page.locator("#about")).to_have_text("game.json. Won by Player 1 (heuristic).")
        expect(page.locator("#verdict dd img")).to_have_count(2)  # the played tile, and the best beside it
        expect(page.locator(".spot .hint-turn")).to_have_count(6)
        page.keyboard.press("m")
        expect(page.locator("#verdict dd").last).to_have_text(re.compile("[1-9]"))

        steps = [page.request.get(f"http://127.0.0.1:{port}/step?number={number}").json() for number in range(12)]
        number, step = next(
            (number, step) for number, step in enumerate(steps) if 0 < step["best"] ^ step["action"] < 4
        )  # the best move is another turn on the played space
        turns = step["scene"]["piece"]["images"]
        page.locator("#slider").fill(str(number))
        expect(page.locator("#verdict dd").nth(2)).to_have_text(step["verdict"]["Best"])
        expect(page.locator(".played .hint-turn:visible")).to_have_attribute("src", turns[step["best"] % 4])
        for action in (step["best"], step["action"]):
            page.click(".spot.played")
            expect(page.locator(".played .preview:visible")).to_have_attribute("src", turns[action % 4])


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
            expect(page.locator(".spot .hint-value")).to_have_count(spaces)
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
        assert skips > 0
        assert site.sitting.position.is_over
        assert page.locator("img[src=x]").count() == 0
        assert any(action >= 64 for action in moves_made(site)), "no challenge"
        assert any(32 < action < 64 for action in moves_made(site)), "no dice were kept"


def test_a_double_click_a_stale_tab_a_reload_a_failed_request_and_a_stopped_server(open_page):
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

        def lose_the_answer(route):
            route.fetch()
            route.abort()

        for spot, failure, left in (("#spot-b1", lambda route: route.abort(), 14), ("#spot-c1", lose_the_answer, 13)):
            page.route("**/move", failure, times=1)
            page.click(spot)
            expect(page.locator(".spot")).to_have_count(left)
            assert not page.is_visible("#message")
        assert moves_made(site) == [0, 4, 8]
    page.click("#spot-d1")
    expect(page.locator("#message")).to_contain_text("The server does not answer")


def test_a_stale_request_for_hints_does_not_say_that_nothing_was_played(open_page):
    with served(game_site(TILES, tile_set="small")) as port:
        page, stale = open_page(port), open_page(port)
        expect(stale.locator(".spot")).to_have_count(6)
        page.click("#spot-a1")
        expect(page.locator(".spot")).to_have_count(5)
        stale.click("#hint")
        expect(stale.locator(".spot .hint-value")).to_have_count(5)
        assert not stale.is_visible("#message")
        stale.reload()
        expect(stale.locator(".spot .hint-value")).to_have_count(5)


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
        page = open_page(port, viewport={"width": 360, "height": 420})
        for button in ("#thing-0", "#thing-3", "#move-3"):
            page.click(button)
        expect(page.locator("#skip")).to_be_visible()
        expect(page.locator("#news")).to_be_in_viewport(ratio=1)
        page.locator("#skip").scroll_into_view_if_needed()
        box = page.locator("#skip").bounding_box()
        page.click("#skip")
        expect(page.locator("#skip")).to_be_hidden()
        expect(page.locator("#news")).to_be_in_viewport(ratio=1)
        expect(page.locator("#news")).to_contain_text(
            "No die matches another, in the roll or on the wall, so the turn is lost, with 1 card"
        )
        assert (
            page.evaluate("([x, y]) => document.elementFromPoint(x, y).closest('button')", [box["x"] + 9, box["y"] + 9])
            is None
        )


def test_a_challenge_states_its_odds_and_a_game_that_is_cut_off_says_so(open_page):
    with served(with_dice(game_site(DICE, [None, None], challenge_cards=1), (0, 0, 0, 1, 2, 3), 33)) as port:
        page = open_page(port)
        expect(page.locator("#move-64")).to_contain_text("takes 1 card from player 0 with a chance of 49.97")
        expect(page.locator("#explanation")).to_contain_text("It takes 3 guards to win")
    with served(with_dice(game_site(DICE, max_turns=1), (0, 0, 0, 1, 2, 3), 33)) as port:
        expect(open_page(port).locator("#result")).to_have_text("Cut off at the limit on turns, unfinished.")


def test_two_people_hand_over_and_a_series_shows_each_finished_board(open_page, tmp_path):
    site = game_site(TILES, [None, None], tile_set="generated", board="2x2", series=2)
    with served(site) as port:
        page = open_page(port)
        for move in range(16):
            expect(page.locator("#headline")).to_have_text(f"Over to Player {move % 2}")
            assert page.locator("figure").count() == 0
            assert sum("seat" in event for event in site.sitting.events) == move
            page.click("#go-on")
            expect(page.locator(".spot")).to_have_count(4 - move % 8 // 2)
            page.locator(".spot").first.dblclick(delay=30)
            if move == 7:
                expect(page.locator("#headline")).to_have_text("Game 1 of 2 is over")
                page.reload()
                expect(page.locator("#headline")).to_have_text("Game 1 of 2 is over")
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
        assert scrolled > 100
        assert page.evaluate("scrollY") == pytest.approx(scrolled, abs=1)


def test_the_table_is_shown_while_a_player_thinks_and_when_it_fails(open_page):
    class Shaky:
        def act(self, observations, masks):
            may_move.wait()
            if faults:
                raise faults.pop()
            return masks.argmax(axis=1)

    may_move, faults = threading.Event(), [RuntimeError("out of memory")]
    site = game_site(TILES, [None, Shaky()], tile_set="small")
    with served(site) as port:
        page = open_page(port)
        page.click("#spot-a1")
        expect(page.locator("#news")).to_have_text("Player 1 (Shaky) is thinking…")
        may_move.set()
        expect(page.locator("#message")).to_contain_text(re.compile("cannot move.*out of memory.*have been played"))
        expect(page.locator(".spot")).to_have_count(0)
        page.click("#retry")
        expect(page.locator(".spot")).to_have_count(5)
        assert moves_made(site) == [0]
        assert not page.is_visible("#message")


def test_every_press_counts_while_hints_are_worked_out(open_page, values_may_arrive):
    tiles, dice = game_site(TILES, tile_set="small"), with_dice(game_site(DICE), (0, 0, 0, 1, 1, 2))
    with served(tiles) as port:
        page = open_page(port)
        page.click("#hint")
        press_during_a_poll(page, "#turn")
        press_during_a_poll(page, "#spot-b1")
        expect(page.locator(".spot")).to_have_count(5)
        assert moves_made(tiles) == [5]
        page.close()
    with served(dice) as port:
        page = open_page(port)
        page.click("#hint")
        press_during_a_poll(page, "#thing-0")
        with pressing(page, "#move-33"):  # the values widen the buttons
            values_may_arrive.release(10)
            page.wait_for_event("response", lambda response: "moves" in response.json())
        expect(page.locator("#news")).to_have_text("Player 0: keep 3 shovels, bank, which wins 1 card, for 1 in all")


def test_a_replay_takes_every_press_and_key_while_it_is_judged(open_page, values_may_arrive, tmp_path):
    dungeon_agents.evaluate(DICE, "random", "random", episodes=1, record=tmp_path)
    with served(game_site(tmp_path / "game-00000.json")) as port:
        page = open_page(port)
        page.route("**/graph?site=*", lambda route: None)  # it does not come
        page.reload()
        expect(page.locator("#verdict")).to_contain_text("being worked out")
        expect(page.locator(".track")).to_have_count(2)
        for key in ("m", "b", "ArrowRight"):
            page.keyboard.press(key)
        expect(page.locator("#slider")).to_have_value("1")

        page.unroute_all()
        page.reload()
        expect(page.locator("#graph-note")).to_contain_text("Judging the moves: 0 of")
        assert "exact" not in page.inner_text("#study")
        press_during_a_poll(page, "#graph > svg")
        assert int(page.input_value("#slider")) > 10

        values_may_arrive.release(30)
        expect(page.locator("#graph-note")).to_contain_text("Judging the moves: 30 of")
        page.locator("#slider").fill("0")
        mistake = page.locator("#error-list li").first.get_attribute("id")
        press_during_a_poll(page, f"#{mistake} button")
        expect(page.locator("#slider")).to_have_value(mistake.removeprefix("mistake-"))


def test_on_a_phone_a_tap_places_what_the_space_pictures(open_page, values_may_arrive):
    def tap_and_compare(selector):
        """Gives the turn that was played."""
        expect(page.locator(".hint-turn")).to_have_count(6 - len(moves_made(site)))
        pictured = page.get_attribute(f"{selector} >> .hint-turn", "src")
        turns = page.request.get(page.url + "state").json()["scene"]["piece"]["images"]
        page.tap(selector)
        expect(page.locator(f".hint-turn[src='{pictured}']")).to_have_count(0)
        assert turns[moves_made(site)[-1] % 4] == pictured
        return moves_made(site)[-1] % 4

    site = game_site(TILES, tile_set="small")
    with served(site) as port:
        page = open_page(port, **PHONE)
        page.tap("#hint")
        expect(page.locator("#working")).to_be_in_viewport(ratio=1)
        values_may_arrive.release(10)
        turns = [tap_and_compare(".spot.best >> nth=0") for _ in range(2)]
        assert turns != [0, 0]
        expect(page.locator(".hint-turn")).to_have_count(4)
        page.tap("#turn")
        assert tap_and_compare(".spot >> nth=0") == 1


def test_hints_leave_the_names_of_small_spaces_readable(open_page, monkeypatch):
    site = game_site(TILES, tile_set="generated", board="8x8")
    advice = Advice(np.linspace(50, 60, 256), "points", sign=1, digits=2, noise=np.zeros(256))
    monkeypatch.setattr(site.support.playing, "advise", lambda position, rules: advice)
    with served(site) as port:
        page = open_page(port)
        page.click("#hint")
        for width in (1100, 360):
            page.set_viewport_size({"width": width, "height": 800})
            expect(page.locator("#spot-h8 .name:visible")).to_have_text("h8")
            name, tile = (page.locator(f"#spot-h8 {part}").bounding_box() for part in (".name", ".hint-turn"))
            assert name["x"] + name["width"] <= tile["x"] or name["y"] + name["height"] <= tile["y"]


def test_a_long_list_of_mistakes_and_wide_labels_on_a_phone(open_page, monkeypatch, tmp_path):
    dungeon_agents.evaluate(DICE, "random", episodes=1, record=tmp_path, goal=40, max_turns=250)
    site = game_site(tmp_path / "game-00000.json")
    steps = site.questions["state"]({})["steps"]
    graph = {"unit": "Turns", "digits": 2, "note": "", "pending": False}
    graph["points"] = [
        {"values": [value], "is_exact": step > 9} for step, value in enumerate(np.linspace(-0.001, 2101.31, steps))
    ]
    words = {"seat": 0, "figure": "1.00", "played": "roll", "best": "bank"}
    graph["mistakes"] = [words | {"step": step, "loss": 300 - step} for step in range(205)]
    monkeypatch.setattr(Graph, "as_dict", lambda *arguments: graph)
    with served(site) as port:
        page = open_page(port, **PHONE)
        expect(page.locator(".axis")).to_have_text(["0.00", "1050.65", "2101.31"])
        assert page.locator(".axis").last.evaluate("label => label.getBBox().x") >= 0
        expect(page.locator("#graph > svg .estimated")).to_have_count(1)
        expect(page.locator(".legend")).to_contain_text("≈0.00")
        expect(page.locator("#error-note")).to_contain_text("the 200 costliest of 205")
        page.tap("#mistake-1 button")
        expect(page.locator("#verdict")).to_be_in_viewport(ratio=1)
        for key, step in (("b", 0), ("b", 204), ("m", 0)):
            page.keyboard.press(key)
            current, box = page.locator(f"#mistake-{step}").bounding_box(), page.locator("#error-list").bounding_box()
            assert box["y"] - 1 <= current["y"] <= box["y"] + box["height"] - current["height"] + 1


def test_mistakes_are_listed_by_loss_and_seat_and_an_old_tab_takes_up_the_next_record(open_page, tmp_path):
    dungeon_agents.evaluate(DICE, "random", "optimal", episodes=2, record=tmp_path)
    with listen(None) as listener, serving(game_site(tmp_path / "game-00000.json"), listener):
        page = open_page(port := listener.getsockname()[1])
        expect(page.locator("#error-list button").first).to_be_visible()
        expect(page.locator("#graph-note")).to_have_text("Every value is exact.")
        losses = list(map(float, page.locator("#error-list b").all_inner_texts()))
        steps = sorted(int(one) for one in re.findall(r"step (\d+)", page.inner_text("#error-list")))
        assert losses == sorted(losses, reverse=True)
        assert min(losses) > 0
        page.locator("#error-list button").first.click()
        expect(page.locator("#verdict dd").last).to_have_text(f"{losses[0]:.3f} (exact)")
        page.locator("#slider").fill(str(steps[1] - 1))
        page.keyboard.press("b")
        expect(page.locator("#slider")).to_have_value(str(steps[0] - 1))
        page.select_option("#whose", "1")
        page.reload()
        expect(page.locator("#error-note")).to_have_text("None was found.")
        expect(page.locator("#slider")).to_have_value(str(steps[0] - 1))
    with listen(port) as listener, serving(game_site(tmp_path / "game-00001.json"), listener):
        page.click("#forward")
        expect(page.locator("#about")).to_contain_text("game-00001.json")
        expect(page.locator("#slider")).to_have_value("0")
