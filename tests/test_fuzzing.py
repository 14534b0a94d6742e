"""Each reader either reads a mangled file or refuses it by name. `make fuzz` runs these for much longer."""

import copy
import json
import tomllib
from pathlib import Path

import pytest
import tomli_w
from helpers import DATA, SMALL_SET, TILES
from hypothesis import given
from hypothesis import strategies as st

import dungeon_agents
from dungeon_agents._common.tensor_files import read_tensors, write_tensors
from dungeon_agents._training.config.reading import resolve

POLICY = DATA / "run-v1" / "policy.safetensors"
atoms = st.integers(-2, 70) | st.integers() | st.floats() | st.booleans() | st.text(max_size=6)
atoms |= st.sampled_from(["N", "gem", "1e999", "yes", "success", "generated", "search:x", "~x/y", "a\0b", 10**400])
values = st.recursive(
    atoms,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner, max_size=2),
    max_leaves=4,
)


def use_tile_set(path):
    dungeon_agents.tiles.show(path)
    dungeon_agents.evaluate(TILES, "heuristic", episodes=2, tile_set=path)


def use_policy(path):
    dungeon_agents.load(path, TILES)


READERS = {
    "tile set": (Path(SMALL_SET), use_tile_set),
    "config": (DATA / "config-v1.toml", lambda path: resolve(path, {})),
    "dice record": (DATA / "dice-record-v1.json", lambda path: dungeon_agents.replay(path, show=len)),
    "tile record": (DATA / "tile-record-v1.json", lambda path: dungeon_agents.replay(path, show=len)),
    "policy": (POLICY, use_policy),
}


def read_or_refuse(read, path):
    try:
        read(path)
    except ValueError as error:
        message = str(error)
    else:
        return
    assert path.name in message


def mangle(document, data):
    """Replace or remove one value, anywhere in it."""
    node = document = copy.deepcopy(document)
    while True:
        key = data.draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))
        if not (isinstance(node[key], dict | list) and node[key] and data.draw(st.integers(0, 4))):
            break
        node = node[key]
    if data.draw(st.integers(0, 5)):
        node[key] = data.draw(values)
    else:
        del node[key]
    return document


@pytest.mark.parametrize("reader", READERS)
@given(data=st.data())
def test_a_file_with_a_wrong_value(reader, tmp_path, data):
    sample, read = READERS[reader]
    path = tmp_path / sample.name
    if sample == POLICY:
        description, weights = read_tensors(sample, "policy", 1, 2**20)
        write_tensors(path, mangle(description, data), weights)
    else:
        loads, dumps = (tomllib.loads, tomli_w.dumps) if sample.suffix == ".toml" else (json.loads, json.dumps)
        path.write_text(dumps(mangle(loads(sample.read_text(encoding="utf-8")), data)), encoding="utf-8")
    read_or_refuse(read, path)


@pytest.mark.parametrize("reader", READERS)
@given(
    edits=st.lists(st.tuples(st.integers(0, 3000), st.integers(0, 4), st.binary(max_size=4)), min_size=1, max_size=3)
)
def test_a_file_with_wrong_bytes(reader, tmp_path, edits):
    sample, read = READERS[reader]
    contents = bytearray(sample.read_bytes())
    for place, length, new in edits:
        start = place % len(contents)
        contents[start : start + length] = new
    (tmp_path / sample.name).write_bytes(contents)
    read_or_refuse(read, tmp_path / sample.name)
