"""Lists what users' programs can call. `python tests/released_names.py` adds what is new to the released list."""

import inspect
import json

import gymnasium as gym
from helpers import DATA, DICE, IDS, MODULES, TILES

import dungeon_agents
import dungeon_envs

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


def public_names():
    names = {}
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
        "solution": dungeon_agents.solve(DICE, goal=1),
        "trained player": dungeon_agents.load("pretrained", DICE, sample=True),
    }
    for title, thing in objects.items():
        names |= {f"{title}: {name}": found for name, found in our_members(thing).items()}

    few = {"episodes": 2}
    reports = {
        "sampled dice result": dungeon_agents.evaluate(DICE, "random", "random", **few),
        "sampled tile result": dungeon_agents.evaluate(TILES, "random", **few),
        "exact lone result": dungeon_agents.evaluate(DICE, "random", exact=True, goal=1),
        "exact duel result": dungeon_agents.evaluate(DICE, "random", "random", exact=True, goal=1),
        "dice analysis": dungeon_agents.analyse(DICE, "random", goal=1),
        "tile analysis": dungeon_agents.analyse(TILES, "random", rounds=1, **few),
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


if __name__ == "__main__":
    names = json.loads(RELEASED.read_text()) | public_names()
    lines = [f"  {json.dumps(name)}: {json.dumps(names[name])}" for name in sorted(names)]
    RELEASED.write_text("{\n" + ",\n".join(lines) + "\n}\n")
