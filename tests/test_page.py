"""Whole games on the page, in a real Chromium: the one on the PATH, or the one that CHROMIUM names."""

import os
import re
import shutil

import pytest
from helpers import DICE, TILES, game_site, served
from playwright.sync_api import expect, sync_playwright

import dungeon_agents

CHROMIUM = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
OFFLINE += ["--no-first-run", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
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
    site = game_site(TILES, [None, "heuristic"])
    with served(site) as port:
        page = open_page(port)
        preview, rival = page.locator("#spot-b2 img"), page.locator("figure img").last
        expect(preview).to_be_hidden()
        page.hover("#spot-b2")
        expect(preview).to_be_visible()
        empty_board = rival.get_attribute("src")
        for space in range(16):
            expect(page.locator(".spot")).to_have_count(16 - space)
            page.keyboard.press("r")
            page.click("#turn")
            page.locator(".spot").first.click()
        expect(page.locator("#result")).to_have_text("Won by Player 1 (heuristic).")
        expect(page.locator("#mistakes li")).to_have_count(5)
        assert (moves_made(site), rival.get_attribute("src") == empty_board) == ([*range(2, 64, 4)], False)
        with page.expect_download() as download:
            page.click("#record")
        download.value.save_as(tmp_path / "game.json")
        page.click("#new-game")
        expect(page.locator(".spot")).to_have_count(16)

    with served(game_site(tmp_path / "game.json")) as port:
        page = open_page(port)
        expect(page.locator("#verdict")).to_contain_text("a1 turn 2")
        page.keyboard.press("ArrowRight")
        expect(page.locator("#verdict")).to_contain_text("Player 1 (heuristic)")
        page.reload()
        expect(page.locator("#verdict")).to_contain_text("Player 1 (heuristic)")
        expect(page.locator("#graph > svg polyline")).to_have_count(2)
        page.keyboard.press("m")
        expect(page.locator("#verdict dd").last).to_have_text(re.compile("[1-9]"))


def test_the_small_set_by_keyboard_alone_with_exact_hints(open_page):
    site = game_site(TILES, tile_set="small")
    with served(site) as port:
        page = open_page(port)
        expect(page.locator("#spot-a1")).to_be_focused()
        for key in ("ArrowDown", "ArrowRight", "h"):
            page.keyboard.press(key)
        expect(page.locator("#unit")).to_contain_text("exact")
        expect(page.locator("#spot-b2")).to_be_focused()
        for spaces in range(6, 0, -1):
            expect(page.locator(".spot .value")).to_have_count(spaces)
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
            expect(page.locator("#hint:visible, #skip:visible, #ending:visible")).to_have_count(1)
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
