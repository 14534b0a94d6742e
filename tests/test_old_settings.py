"""The settings of earlier releases mean what they meant."""

import tomllib

import pytest
from helpers import DATA, DICE

from dungeon_agents._suite.results import Result
from dungeon_agents._training.config.reading import resolve

BASE = {"game": DICE, "steps": 1}
OLD = BASE | {"Network": {"layers": [8]}, "PPO": {"Envs": 4, "epochs": 2}}
NEW = BASE | {"learner": "move-ppo", "num_envs": 4, "hyperparameters": {"layers": [8], "epochs": 2}}


def test_old_sections_and_keys_are_read_as_the_new_ones():
    assert resolve(OLD, {}) == resolve(NEW, {})
    assert resolve(BASE, {"network.layers": [8], "ppo.envs": 4, "ppo . epochs": 2}) == resolve(NEW, {})
    assert resolve(NEW, {"envs": 5}).num_envs == 5
    assert resolve(OLD, {"learner": "dqn"}) == resolve(BASE, {"learner": "dqn"})


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ({"learner": "ppo"}, r"is a section of move-ppo\. The settings of ppo go in \[hyperparameters\]"),
        ({"num_envs": 4}, "are one setting"),
        ({"hyperparameters": {"epochs": 3}}, r"move it to \[hyperparameters\]"),
    ],
)
def test_old_sections_that_clash_with_the_rest_are_refused(more, words):
    with pytest.raises(ValueError, match=words):
        resolve(OLD | more, {})


def test_a_config_of_version_3_opens_and_is_stored_as_it_was():
    stored = tomllib.loads((DATA / "config-v3.toml").read_text())
    assert stored["format_version"] == 3
    assert resolve(DATA / "config-v3.toml", {}).stored() == stored


def test_a_suites_result_gets_the_names_that_a_run_has_today():
    def settings(stored):
        return Result.read({"learner": "mine", "task": "dice-alone", "seed": 0, "settings": stored}).settings

    upgraded = settings({"learner": "move-ppo", "network.layers": [8], "ppo.envs": 4, "ppo.epochs": 2})
    assert len(upgraded) == 5
    assert upgraded.items() <= resolve(NEW, {}).settings().items()
    assert settings({"ppo.epochs": 2}) == {"ppo.epochs": 2}  # a script's own names
