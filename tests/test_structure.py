"""Rules of the source that the import check cannot see."""

import ast
import re

from helpers import ROOT

PRIVATE = [*ROOT.glob("agents/_*/**/*.py"), *ROOT.glob("dungeon_envs/_*/**/*.py")]


def nodes_of(path):
    return list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))


def texts_outside(folder, pattern):
    """The strings that match, in the code of all other folders. Docstrings do not count."""
    found = []
    for path in (path for path in PRIVATE if folder not in path.parts):
        nodes = nodes_of(path)
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        texts = [str(node.value) for node in nodes if isinstance(node, ast.Constant) and node not in docstrings]
        found += [(path.relative_to(ROOT).as_posix(), text) for text in texts if re.search(pattern, text)]
    return found


def test_outside_the_games_folders_no_code_names_a_game():
    assert texts_outside("_games", r"(?i)(?<!in)dice|mysterious|\btiles?(_set)?\b") == []


def test_outside_the_learners_folders_no_code_asks_for_a_learner_by_name():
    found = texts_outside("_learners", r"^(move-ppo|ppo|dqn|pqn|afterstate-td)$")
    assert {path for path, _ in found} == {"agents/_training/config/upgrade.py"}  # old files have its sections


def test_a_refusal_has_one_of_our_types():
    """Any other ValueError or TypeError is told to the user as a fault of ours."""
    raised = [(path.name, node) for path in PRIVATE for node in nodes_of(path) if isinstance(node, ast.Raise)]
    assert [name for name, node in raised if re.match(r"raise (Value|Type)Error", ast.unparse(node))] == []


def test_outside_the_commands_no_advice_names_a_flag_by_itself():
    """It goes through `as_option`, so that Python's users get keywords. These files write whole command lines."""
    command_lines = {
        "agents/_bench/suite_share.py",
        "agents/_bench/waiting.py",
        "agents/_common/spelling.py",
        "agents/_games/dungeon_dice/benchmark.py",
        "agents/_games/mysterious_dungeons/commands.py",
        "agents/_training/run_folder/commands.py",
    }
    assert [found for found in texts_outside("_cli", r"(^|\s)--[a-z]") if found[0] not in command_lines] == []
