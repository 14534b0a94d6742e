"""`dungeon openenv`, with OpenEnv's own client. It runs in `make test-examples`."""

import re
import signal
import subprocess
import sys

import numpy as np
import pytest
from helpers import DICE

pytestmark = pytest.mark.slow
openenv = pytest.importorskip("openenv.core")
websockets = pytest.importorskip("websockets.sync.client")


@pytest.fixture(scope="module")
def address():
    command = [sys.executable, "-m", "dungeon_agents", "openenv", DICE, "--brief", "--rule", "goal=3"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://127\.0\.0\.1:\d+", server.stdout.readline())[0]
        finally:
            server.send_signal(signal.SIGINT)
    assert server.returncode == 0


@pytest.fixture
def connect(address):
    return lambda: openenv.GenericEnvClient(base_url=address).sync()


def rollout(client, seed, pick):
    """Return the sum of the rewards after each step, from 0 before the first, and the sum of the losses."""
    result = client.reset(seed=seed)
    totals = [0.0]
    losses = 0.0
    while not result.done:
        move = result.observation["moves"][pick(client.state()["values"])]
        result = client.step({"reply": f"Answer: {move}"})
        totals.append(totals[-1] + result.reward)
        losses += client.state()["loss"]
    return totals, losses


def test_a_seed_gives_each_game_of_a_group_the_same_opening(connect):
    with connect() as one, connect() as other:
        opening = one.reset(seed=1).observation
        assert other.reset(seed=1).observation == opening
        assert set(opening) == {"prompt", "moves", "metadata"}
        assert "The rules" in one.state()["instructions"]
        assert "last try" in one.step({"reply": "Hm."}).observation["prompt"]
        assert other.state()["step_count"] == 0
        assert len({one.reset().observation["prompt"] for _ in range(10)}) > 1


def test_a_whole_game_earns_its_best_value_less_its_losses(connect):
    with connect() as client:
        client.reset(seed=1)
        best_value = max(client.state()["values"])
        totals, losses = rollout(client, 1, np.argmin)
        assert losses > 0
        assert totals[-1] == pytest.approx(best_value - losses)


def test_a_rollout_that_stops_early_gains_nothing(connect):
    with connect() as client:
        for seed in range(5):
            totals, _ = rollout(client, seed, np.argmax)
            assert max(totals) == pytest.approx(totals[-1])
        bad_games = [rollout(client, seed, lambda values: 0)[0] for seed in range(40)]
    for steps in (0, 1, 3):
        assert np.mean([totals[-1] - totals[: steps + 1][-1] for totals in bad_games]) > 0


def test_a_web_page_cannot_open_a_session(address):
    from websockets.exceptions import InvalidStatus

    socket_address = address.replace("http", "ws") + "/ws"
    with websockets.connect(socket_address, proxy=None):
        pass
    from_a_page = {"origin": "https://example.com", "proxy": None}
    with pytest.raises(InvalidStatus, match="403"), websockets.connect(socket_address, **from_a_page):
        pass
