"""The server behind `--browser`, without a browser. Every request goes to a server that the test has started."""

import http.client
import json
import re
import signal
import socket
import time

import numpy as np
import pytest
from helpers import DATA, DICE, TILES, game_site, python, served

import dungeon_agents

JSON = {"Content-Type": "application/json"}


def whole_answer(port, path, body=None):
    """Once any work in the background is done."""
    answer = request(port, path, body)[1]
    while answer.get("pending") or answer.get("thinking"):
        time.sleep(0.05)
        answer = request(port, "/state" if body else path)[1]
    return answer


def request(port, path, body=None, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=100)
    try:
        connection.request("GET" if body is None else "POST", path, body and json.dumps(body), JSON | headers)
        response = connection.getresponse()
        data = response.read()
    finally:
        connection.close()
    return response.status, json.loads(data) if data.startswith(b"{") else data


def first_move(state):
    spots = [spot for picture in state["scene"]["pictures"] for spot in picture["spots"]]
    action = spots[0]["actions"][0] if spots else state["scene"]["buttons"][-1]["action"]
    return {"moment": state["moment"], "action": action}


@pytest.mark.parametrize(
    "headers",
    [{"Host": "example.test"}, {"Host": "localhost:1"}, {"Origin": "http://example.test"}, {"Origin": "null"}]
    + [{"Sec-Fetch-Site": site} for site in ("cross-site", "same-site")],
)
def test_other_sites_and_host_names_are_turned_away(headers):
    with served(game_site(DICE)) as port:
        state = request(port, "/state", Host=f"localhost:{port}")[1]
        statuses = [request(port, *what, **headers)[0] for what in (["/"], ["/state"], ["/move", first_move(state)])]
        assert (statuses, request(port, "/state")[1]["moment"]) == ([403] * 3, state["moment"])


def test_a_link_from_another_site_opens_the_page_and_nothing_more():
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate", "Sec-Fetch-Dest": "document"}
    with served(game_site(DICE)) as port:
        move = first_move(request(port, "/state")[1])
        refused = [request(port, *what, **link)[0] for what in (["/state"], ["/page.js"], ["/move", move], ["/", move])]
        refused += [
            request(port, "/", **link | other)[0] for other in ({"Sec-Fetch-Dest": "iframe"}, {"Host": "a.test"})
        ]
        assert (request(port, "/", **link)[0], refused) == (200, [403] * 6)


@pytest.mark.parametrize("players", [1, 2, 3])
def test_the_graph_has_every_seats_value_at_every_step_and_ends_at_the_result(players, tmp_path):
    rules = {"players": players, "goal": 4, "challenge_cards": 1}
    dungeon_agents.evaluate(DICE, "random", ["random"] * (players - 1), episodes=1, record=tmp_path, **rules)
    with served(game_site(record := tmp_path / "game-00000.json")) as port:
        values = np.array([point["values"] for point in whole_answer(port, "/graph")["points"]])
    solution, returns = dungeon_agents.solve(DICE, **rules), np.array(dungeon_agents.replay(record).returns)
    assert values[0] == pytest.approx(
        solution["values"] if players > 2 else [solution.value, 1 - solution.value][:players]
    )
    assert values[-1].tolist() == (returns > 0 if players > 1 else -returns).tolist()
    assert players == 1 or values.sum(axis=1) == pytest.approx(1)


def test_a_wrong_request_changes_nothing():
    with served(game_site(DICE)) as port:
        state = request(port, "/state")[1]
        move = first_move(state)
        assert {request(port, path)[0] for path in ("/../server.py", "/%2e%2e/live.py", "/move", "/page/page.js")} == {
            404
        }
        assert {request(port, "/move", move | {"action": one})[0] for one in (5, -1, 10**30, "0", False, None)} == {400}
        assert (
            request(port, "/move", [move])[0]
            == request(port, "/move", move, **{"Content-Type": "text/plain"})[0]
            == 400
        )
        assert request(port, "/move", move | {"padding": 2000 * "x"})[0] == 400
        assert request(port, "/new", move)[0] == request(port, f"/review?moment={state['moment']}")[0] == 409
        assert request(port, "/state")[1] == state
        assert [request(port, "/move", move)[0] for _ in range(2)] == [200, 409]


def test_the_page_learns_nothing_of_the_future_or_of_a_rivals_unseen_placement():
    def seen(redraw, rivals_action):
        site = game_site(TILES, seats=[None, None])
        site.sitting.position.redraw(redraw)
        with served(site) as port:
            state = request(port, "/move", first_move(request(port, "/state")[1]) | {"action": rivals_action})[1]
            return whole_answer(port, f"/hints?moment={state.pop('moment')}"), state | {"site": None}

    assert seen(1, 0) == seen(2, 61)


@pytest.mark.parametrize(
    ("game", "seats", "rules"),
    [
        (DICE, [None], {"goal": 2, "hot_dice": True}),
        (
            DICE,
            ["random", None, "heuristic", None],
            {"goal": 3, "challenge_cards": 1, "keeps": "forced", "guards": "every"},
        ),
        (DICE, ["heuristic", None], {"goal": 300, "max_turns": 4}),
        (TILES, ["random", None, *3 * ["heuristic"]], {"tile_set": "small", "series": 2, "step_by_step": True}),
        (TILES, [None], {"tile_set": "generated", "board": "2x4"}),
        ("pig", [None, "heuristic"], {}),
    ],
)
def test_any_table_can_be_played_to_its_end_and_its_record_studied(game, seats, rules, tmp_path):
    import pig  # noqa: F401

    with served(game_site(game, seats, **rules)) as port:
        state = whole_answer(port, "/state")
        assert "moves" in whole_answer(port, f"/hints?moment={state['moment']}")
        while not state["result"]:
            state = whole_answer(port, "/move", first_move(state))
        (tmp_path / "game.json").write_text(request(port, f"/review?moment={state['moment']}")[1]["record"])
        assert request(port, "/new", {"moment": state["moment"]})[1]["moment"] != state["moment"]
    assert dungeon_agents.replay(tmp_path / "game.json").players == [seat or "person" for seat in seats]
    with served(game_site(tmp_path / "game.json")) as port:
        steps = request(port, "/state")[1]["steps"]
        assert len(whole_answer(port, "/graph")["points"]) in (0, steps)
        first, last, beyond = (request(port, f"/step?number={number}") for number in (0, steps - 1, steps))
    assert ("Played" in first[1]["verdict"], last[1]["action"], beyond[0]) == (True, None, 400)


@pytest.mark.slow
def test_the_command_prints_its_address_and_ends_on_ctrl_c():
    record = next(DATA.glob("*dice*.json"))
    process = python(f"from dungeon_agents._cli import main; main(['replay', {str(record)!r}, '--browser'])")
    try:
        port = int(re.search(r"http://127\.0\.0\.1:(\d+)/", process.stdout.readline())[1])
        assert request(port, "/state")[1]["mode"] == "replay"
    finally:
        process.send_signal(signal.SIGINT)
    assert ("Traceback" in process.communicate(timeout=60)[1], process.returncode) == (False, 0)


def test_a_port_that_is_taken_is_named(dungeon):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        status, _, errors = dungeon("play", DICE, "--browser", "--port", taken.getsockname()[1])
    assert (status, "cannot be used" in errors) == (2, True)
    assert "Add --browser" in dungeon("play", DICE, "--port", 8000)[2]
