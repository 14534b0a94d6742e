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
from dungeon_envs._api import opening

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
        assert statuses == [403] * 3
        assert request(port, "/state")[1]["moment"] == state["moment"]


def test_a_link_from_another_site_opens_the_page_and_nothing_more():
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate", "Sec-Fetch-Dest": "document"}
    with served(game_site(DICE)) as port:
        move = first_move(request(port, "/state")[1])
        refused = [request(port, *what, **link)[0] for what in (["/state"], ["/page.js"], ["/move", move], ["/", move])]
        refused += [
            request(port, "/", **link | other)[0] for other in ({"Sec-Fetch-Dest": "iframe"}, {"Host": "a.test"})
        ]
        assert request(port, "/", **link)[0] == 200
        assert refused == [403] * 6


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


def graph_of(folder, game, *players, **rules):
    dungeon_agents.evaluate(game, players[0], list(players[1:]), episodes=1, record=folder, **rules)
    with served(game_site(folder / "game-00000.json")) as port:
        return whole_answer(port, "/graph")


@pytest.mark.parametrize("players", [1, 2])
def test_between_the_games_of_a_series_the_graph_counts_the_games_to_come(players, tmp_path):
    graph = graph_of(tmp_path, TILES, *["heuristic"] * players, series=3, tile_set="small")
    one_game = dungeon_agents.solve(TILES, tile_set="small").value
    with served(game_site(tmp_path / "game-00000.json")) as port:
        for games_done in (1, 2):
            number = games_done * (6 * players + 1) - 1
            scene = request(port, f"/step?number={number}")[1]["scene"]
            scores = [int(re.search(r"(-?\d+) in all", picture["title"])[1]) for picture in scene["pictures"]]
            assert scene["headline"] == f"Game {games_done} of 3 is over"
            assert graph["points"][number]["values"] == pytest.approx(np.add(scores, (3 - games_done) * one_game))
    assert graph["note"] == "Every value is exact."


@pytest.mark.parametrize("players", [1, 2])
def test_a_game_that_is_cut_off_has_no_last_value(players, tmp_path):
    graph = graph_of(tmp_path, DICE, *["heuristic"] * players, max_turns=4)
    assert graph["points"][-1] is None
    assert all(graph["points"][:-1])
    assert graph["note"].startswith("Every value is exact with no limit on turns. The game was cut off")


def test_with_rivals_on_a_small_set_each_value_is_that_of_the_lone_game():
    rules = {"tile_set": "generated", "board": "2x3"}
    site = game_site(TILES, ["random", None], **rules)
    tile_set = site.sitting.rules.tile_set
    solution = dungeon_agents.solve(TILES, tile_set=tile_set)
    alone = opening(site.support.game, site.support.game.read_rules({"tile_set": tile_set}))
    with served(site) as port:
        state = whole_answer(port, "/state")
        while not state["result"]:
            alone.force(site.sitting.position.view()["tile"])
            values = solution.action_values(alone.observation())
            hints = whole_answer(port, f"/hints?moment={state['moment']}")
            assert hints["unit"].endswith("exact")
            assert [move["value"] for move in hints["moves"]] == [
                f"{values[move['action']]:z.2f}" for move in hints["moves"]
            ]
            alone.play(best := int(np.nanargmax(values)))
            state = whole_answer(port, "/move", {"moment": state["moment"], "action": best})
        assert whole_answer(port, f"/review?moment={state['moment']}")["title"] == "No mistakes."


def test_a_challenge_says_what_decided_it_and_who_took_how_many_cards():
    site = game_site(DICE, [None, None], challenge_cards=1)
    playing, names, position = site.support.playing, site.sitting.names, site.sitting.position
    due = position.play(0).force((0, 0, 0, 0, 2, 3)).play(33).play(64).copy()
    won = due.copy().force("success")
    due_again = won.copy().play(64)
    lost = due_again.copy().force("failure")
    assert playing.chance_words(due, "success", won) == (
        "gets 3 guards in 3 rolls, wins the challenge, and takes 1 card from player 0"
    )
    assert playing.chance_words(due, "failure", due.copy().force("failure")).endswith("player 0 loses no cards")
    assert playing.chance_words(due_again, "failure", lost) == (
        "gets fewer than 3 guards in 3 rolls, and loses the challenge. The turn ends, and player 0 gets 1 card back"
    )
    after_a_win = playing.scene(won, site.sitting.rules, names, 1)
    after_a_loss = playing.passing_scene(due_again, "failure", lost, names)
    assert after_a_win.explanation.endswith("Player 1 has taken 1 card from player 0.")
    assert after_a_loss.tracks[0].words.startswith("2 of 8 cards")
    assert not after_a_win.trays
    assert not after_a_loss.trays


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
    assert "Played" in first[1]["verdict"]
    assert last[1]["action"] is None
    assert beyond[0] == 400


@pytest.mark.slow
def test_the_command_prints_its_address_and_ends_on_ctrl_c():
    record = next(DATA.glob("*dice*.json"))
    process = python(f"from dungeon_agents._cli import main; main(['replay', {str(record)!r}, '--browser'])")
    try:
        port = int(re.search(r"http://127\.0\.0\.1:(\d+)/", process.stdout.readline())[1])
        assert request(port, "/state")[1]["mode"] == "replay"
    finally:
        process.send_signal(signal.SIGINT)
    assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == 0


def test_a_port_that_is_taken_is_named(dungeon):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        status, _, errors = dungeon("play", DICE, "--browser", "--port", taken.getsockname()[1])
    assert status == 2
    assert "cannot be used" in errors
    assert "Add --browser" in dungeon("play", DICE, "--port", 8000)[2]
