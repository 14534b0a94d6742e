"""How far the page's estimated tile losses are from the truth. It prints the figures of docs/playing.md."""

import argparse

import numpy as np

import dungeon_agents
from dungeon_agents._contracts.playing import Advice
from dungeon_agents._contracts.registry import support_for
from dungeon_agents._evaluation.intervals import mean_estimate
from dungeon_envs import mysterious_dungeons_v0
from dungeon_envs._api import Array, find_game

GAME = "mysterious-dungeons"
SEED = 2026
ROUNDS = 16
SIX_LEFT = 10  # the round, counted from 0


def advice_on(observation: Array) -> Advice:
    game = find_game(GAME)
    advice = support_for(game).playing.advise(mysterious_dungeons_v0.from_observation(observation), game.read_rules({}))
    assert advice is not None
    return advice


def words(samples: list[float]) -> str:
    estimate = mean_estimate(np.array(samples))
    return "{:.3f} ({:.3f} to {:.3f})".format(estimate.value, *estimate.interval())


def with_six_rounds_left(player: str, games: int) -> None:
    data = dungeon_agents.collect(GAME, player, episodes=games, seed=SEED).arrays
    rows = slice(SIX_LEFT, None, ROUNDS)
    of_played = []
    of_all = []
    for observation, played in zip(data["observations"][rows], data["actions"][rows], strict=True):
        advice = advice_on(observation)
        exact = dungeon_agents.endgame_values(observation, budget=10**10)
        assert exact is not None
        errors = {
            action: abs(advice.mistake(action) - (np.nanmax(exact) - exact[action]))
            for action in np.flatnonzero(~np.isnan(exact)).tolist()
        }
        of_played.append(errors[played])
        of_all.append(float(np.mean(list(errors.values()))))
    print(
        f"{player}, six rounds left: the error of its move's loss is {words(of_played)}, and of any move's "
        f"{words(of_all)}"
    )


def over_whole_games(player: str, games: int) -> None:
    data = dungeon_agents.collect(GAME, player, episodes=games, seed=SEED).arrays
    shown = [
        advice_on(observation).mistake(action)
        for observation, action in zip(data["observations"], data["actions"], strict=True)
    ]
    print(f"{player}: its shown losses add up to {words(np.bincount(data['episodes'], shown).tolist())} a game")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["six", "whole"], help="Judge moves with six rounds left, or whole games.")
    parser.add_argument("player", help="Whose moves to judge.")
    parser.add_argument("games", type=int, help="How many games to play.")
    arguments = parser.parse_args()
    measure = with_six_rounds_left if arguments.part == "six" else over_whole_games
    measure(arguments.player, arguments.games)
