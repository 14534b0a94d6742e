"""Lists what users' programs can call.

At a release, run `make docs` and then this file. It adds what the manual shows to the released list.
"""

import inspect
import json
import re
import tempfile

import gymnasium as gym
import typer
from helpers import DATA, DICE, IDS, MODULES, ROOT, TILES

import dungeon_agents
import dungeon_envs
from dungeon_agents._cli.commands import app

RELEASED = DATA / "released-names.json"


def arguments(function):
    """Their names, with "*" before the first that must be given by keyword, and "=" after each that has a default."""
    names = []
    for one in inspect.signature(function).parameters.values():
        if one.kind is one.KEYWORD_ONLY and "*" not in names:
            names.append("*")
        stars = {one.VAR_POSITIONAL: "*", one.VAR_KEYWORD: "**"}.get(one.kind, "")
        names.append(stars + one.name + ("" if one.default is one.empty else "="))
    return names


def our_members(thing):
    """The public methods and properties that our own classes give an object. A property has no arguments."""
    ours = [kind for kind in type(thing).__mro__ if kind.__module__.startswith("dungeon_")]
    names = {name for kind in ours for name in vars(kind) if not name.startswith("_")}
    return {
        name: arguments(getattr(thing, name)) if inspect.isfunction(getattr(type(thing), name)) else None
        for name in names
    }


def commands_and_flags(words, command):
    yield words
    for parameter in command.params:
        if parameter.opts[0].startswith("--"):
            yield f"{words} {parameter.opts[0]}"
    for name, inner in getattr(command, "commands", {}).items():
        yield from commands_and_flags(f"{words} {name}", inner)


def public_names():
    names = dict.fromkeys(commands_and_flags("dungeon", typer.main.get_command(app)))
    for module in (
        dungeon_envs,
        *MODULES.values(),
        dungeon_agents,
        dungeon_agents.tiles,
        dungeon_agents.suite,
        dungeon_agents.text,
    ):
        for name in module.__all__:
            thing = getattr(module, name)
            names[f"{module.__name__}.{name}"] = arguments(thing) if inspect.isroutine(thing) else None

    env = gym.make(IDS[DICE]).unwrapped
    env.reset(seed=0)
    objects = {
        "Gymnasium env": env,
        "Gymnasium vector env": gym.make_vec(IDS[DICE]),
        "AEC env": MODULES[DICE].env(),
        "Parallel env": MODULES[TILES].parallel_env(),
        "vector_env": MODULES[DICE].vector_env(),
        "SB3 env": dungeon_agents.make_sb3_vec_env(DICE),
        "position": env.position(),
        "positions": MODULES[DICE].positions(env.position().observation()[None]),
        "value table": dungeon_agents.exact_values(DICE, "random", goal=1),
        "solution": dungeon_agents.solve(DICE, goal=1),
        "trained player": dungeon_agents.load("pretrained", DICE, sample=True),
    }
    with tempfile.TemporaryDirectory() as folder:
        objects["suite's run"] = dungeon_agents.suite.start("dice-alone", out=folder)
    for title, thing in objects.items():
        names |= {f"{title}: {name}": found for name, found in our_members(thing).items()}

    few = {"episodes": 2}
    reports = {
        "sampled dice result": dungeon_agents.evaluate(DICE, "random", "random", **few),
        "sampled tile result": dungeon_agents.evaluate(TILES, "random", **few),
        "exact lone result": dungeon_agents.evaluate(DICE, "random", exact=True, goal=1),
        "exact duel result": dungeon_agents.evaluate(DICE, "random", "random", exact=True, goal=1),
        "dice analysis": dungeon_agents.analyse(DICE, "random", goal=1),
        "tile analysis": dungeon_agents.analyse(TILES, "random", rounds=1, games=2),
        "tournament": dungeon_agents.tournament(DICE, ["random", "heuristic"], **few),
        "replay": dungeon_agents.replay(DATA / "dice-record-v1.json"),
        "solved game": objects["solution"].as_dict(),
    }
    return names | {f"{title}: {key}": None for title, report in reports.items() for key in report}


def still_accepts(now, released):
    """Whether each call that fitted the released arguments fits today's."""
    if released is None or now is None:
        return now == released

    def by_position(names):
        return [name.rstrip("=") for name in names[: [name[0] for name in [*names, "*"]].index("*")]]

    in_order = by_position(now)[: len(by_position(released))] == by_position(released)
    all_kept = all(name in now or f"{name}=" in now for name in released if name != "*")
    none_newly_required = all(name in released or name[0] == "*" or name[-1] == "=" for name in now)
    return in_order and all_kept and none_newly_required


def words_of_the_manual():
    """Those in its code, and all those of its built reference."""
    texts = [page.read_text() for page in ROOT.glob("site/docs/reference/*.html")]
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        texts += re.findall(r"```.*?```|`[^`]+`", page.read_text(), re.DOTALL)
    flags = set(re.findall(r"--[\w-]+", " ".join(texts)))
    as_keywords = {flag.removeprefix("--").replace("-", "_") for flag in flags}
    return flags | as_keywords | set(re.findall(r"\w+", " ".join(texts)))


def shown_in_the_manual(names):
    """Leave out the names, flags and optional keywords that it does not show."""
    words = words_of_the_manual()
    shown = {}
    for name, arguments in names.items():
        if re.split(r"[ .]", name)[-1] not in words:
            continue
        if arguments and "*" in arguments:
            keywords = arguments[arguments.index("*") :]
            hidden = [one for one in keywords if one.endswith("=") and one.rstrip("=") not in words]
            arguments = [one for one in arguments if one not in hidden]
        shown[name] = arguments
    return shown


if __name__ == "__main__":
    names = json.loads(RELEASED.read_text()) | shown_in_the_manual(public_names())
    lines = [f"  {json.dumps(name)}: {json.dumps(names[name])}" for name in sorted(names)]
    RELEASED.write_text("{\n" + ",\n".join(lines) + "\n}\n")
