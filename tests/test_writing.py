"""An output appears whole or not at all, and a new one never replaces another."""

import errno
import os

import pytest
from helpers import DICE

import dungeon_agents
from dungeon_agents import suite, tiles
from dungeon_envs._api import AlreadyExists, new_folder, write_atomically, write_new


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def failing(number):
    def fail(*_):
        raise OSError(number, os.strerror(number))

    return fail


@pytest.fixture
def meanwhile(monkeypatch):
    """Has a rival do its work in the middle of the next write."""

    def arrange(rival):
        waiting = [rival]
        monkeypatch.setattr(os, "fsync", lambda _: waiting and waiting.pop()())

    return arrange


@pytest.fixture(params=["with hard links", "without hard links"])
def any_file_system(request, monkeypatch):
    if request.param == "without hard links":
        monkeypatch.setattr(os, "link", failing(errno.EPERM))


def write_folder(path, data):
    with new_folder(path) as folder:
        (folder / "inside").write_text(data)


def test_two_writers_that_replace_one_file_do_not_mix(meanwhile, tmp_path):
    meanwhile(lambda: write_atomically(tmp_path / "a", "the rival's"))
    write_atomically(tmp_path / "a", "mine")
    assert contents(tmp_path) == {"a": b"mine"}


@pytest.mark.usefixtures("any_file_system")
@pytest.mark.parametrize(("write", "name"), [(write_new, "a"), (write_folder, "a/inside")])
def test_the_first_to_finish_keeps_a_new_name(write, name, meanwhile, tmp_path):
    meanwhile(lambda: write(tmp_path / "a", "the rival's"))
    with pytest.raises(AlreadyExists, match="exists already"):
        write(tmp_path / "a", "mine")
    assert contents(tmp_path) == {name: b"the rival's"}


@pytest.mark.parametrize(
    ("write", "request_name", "name"),
    [(write_new, "link", "a"), (write_atomically, "replace", "a"), (write_folder, "rename", "a/inside")],
)
def test_a_request_that_nfs_sends_twice_still_counts_as_done(write, request_name, name, tmp_path, monkeypatch):
    request = getattr(os, request_name)

    def twice(source, target):
        request(source, target)
        request(source, target)

    monkeypatch.setattr(os, request_name, twice)
    write(tmp_path / "a", "mine")
    assert contents(tmp_path) == {name: b"mine"}


@pytest.mark.parametrize("write", [write_atomically, write_new, write_folder])
def test_a_full_disk_names_the_output_and_leaves_nothing(write, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "fsync", failing(errno.ENOSPC))
    with pytest.raises(OSError, match=r"No space left.*output"):
        write(tmp_path / "output", "mine")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("a.npz", lambda out: dungeon_agents.collect(DICE, "random", episodes=1, goal=2, out=out / "a.npz")),
        ("a.toml", lambda out: tiles.generate(out / "a.toml")),
        ("tournament.json", lambda out: dungeon_agents.tournament(DICE, ["random"] * 2, episodes=2, goal=2, out=out)),
        ("tournament.csv", lambda out: dungeon_agents.tournament(DICE, ["random"] * 2, episodes=2, goal=2, out=out)),
    ],
)
def test_no_command_replaces_a_file_that_appears_while_it_works(name, command, meanwhile, tmp_path):
    command(tmp_path / "first")  # so that the next write is not that of compiled code
    (out := tmp_path / "second").mkdir()
    meanwhile(lambda: (out / name).write_text("the rival's"))
    with pytest.raises(ValueError, match="exists already"):
        command(out)
    assert contents(out) == {name: b"the rival's"}


def test_two_evaluations_that_record_into_one_folder_keep_all_their_games(meanwhile, tmp_path):
    def record(player, folder):
        dungeon_agents.evaluate(DICE, player, episodes=2, goal=2, record=tmp_path / folder)

    record("random", "apart")
    record("heuristic", "apart")
    meanwhile(lambda: record("random", "together"))
    record("heuristic", "together")
    assert contents(tmp_path / "together") == contents(tmp_path / "apart")


def test_a_seed_of_the_suite_is_taken_for_as_long_as_its_run_can_score(tmp_path):
    run = suite.start("dice-alone", out=tmp_path)
    with pytest.raises(ValueError, match="holds a run already, which is in use"):
        suite.start("dice-alone", out=tmp_path)
    del run
    assert suite.start("dice-alone", out=tmp_path).steps == 0


def test_without_locks_the_first_run_to_score_keeps_its_scores(tmp_path, monkeypatch):
    monkeypatch.setattr("fcntl.flock", failing(errno.ENOLCK))
    monkeypatch.setattr("dungeon_agents._suite.own_loop.score_of", lambda task, player: len(player.name))
    first = suite.start("dice-alone", out=tmp_path)
    monkeypatch.setattr("socket.gethostname", lambda: "another-node")
    second = suite.start("dice-alone", out=tmp_path)
    first.score("random")
    before = contents(tmp_path)
    for _ in range(2):
        with pytest.raises(ValueError, match="exists already"):
            second.score("heuristic")
    assert contents(tmp_path) == before


def test_a_tournament_that_was_killed_between_its_two_files_can_be_run_again(tmp_path):
    def play(entrants=("random", "heuristic"), seed=0):
        dungeon_agents.tournament(DICE, entrants, episodes=4, goal=2, seed=seed, out=tmp_path)

    play()
    whole = contents(tmp_path)
    (tmp_path / "tournament.csv").unlink()
    for other in ({"seed": 1}, {"entrants": ["random", "optimal"]}):
        with pytest.raises(ValueError, match="holds a tournament already"):
            play(**other)
    play()
    assert contents(tmp_path) == whole
    with pytest.raises(ValueError, match="holds a tournament already"):
        play()
