"""The disk cache, and what we use of Numba's and llvmlite's insides."""

import enum
import errno
import os
import pkgutil
import shutil
import sys
import tempfile

import numba
import numpy as np
import pytest
from helpers import DICE, make, python

import dungeon_agents
from dungeon_envs._core import compiling_ahead, planning
from dungeon_envs._core.registry import find_game
from dungeon_envs._jit import cache, progress
from dungeon_envs._jit.cache import _CheckedFiles, _Folders, _usable, cache_folders
from dungeon_envs._jit.compiling import bound_to, entry, inline
from dungeon_envs._jit.fingerprint import fingerprint

FIRST_STEP = (
    "import gymnasium, dungeon_envs; e = gymnasium.make('DungeonDice-v0'); e.reset(seed=0); print(e.step(0)[0].sum())"
)

INTERNALS = {
    "numba.core.caching:NullCache.load_overload": "cache.py loads code",
    "numba.core.caching:NullCache.save_overload": "cache.py saves code",
    "numba.core.compiler:CompileResult._rebuild": "cache.py loads code without importing the compiler",
    "numba.core.compiler:CompileResult._reduce": "cache.py saves code",
    "numba.core.codegen:JITCPUCodegen.magic_tuple": "cache.py keeps each processor's code apart",
    "numba.core.serialize:dumps": "cache.py pickles compiled code",
    "numba:config.CACHE_DIR": "cache.py chooses its folder",
    "numba:config.BOUNDSCHECK": "cache.py keeps checked and unchecked code apart",
    "numba.core.cgutils:get_or_insert_function": "simd.py declares the prefetch instruction",
    "numba.core.codegen:JITCodeLibrary._optimize_functions": "pipelines.py skips it for inner kernels",
    "numba.core.codegen:JITCodeLibrary._optimize_final_module": "pipelines.py skips or shortens it",
    "numba.core.codegen:JITCodeLibrary._finalize_final_module": "pipelines.py makes no machine code of inner kernels",
    "numba.core.codegen:JITCPUCodegen._module_pass_manager": "pipelines.py optimises an entry",
    "numba.core.compiler:Compiler.compile_extra": "pipelines.py gives an entry its library",
    "numba.core.dispatcher:Dispatcher.get_call_template": "pipelines.py compiles once for all constants",
    "llvmlite.ir:VectorType": "simd.py widens bytes to floats",
    "llvmlite.ir:IRBuilder.ctpop": "bits.py counts bits",
    "llvmlite.ir:IRBuilder.cttz": "bits.py finds the lowest bit",
}


def moved(what, use):
    return f"Numba {numba.__version__} or its llvmlite has moved {what}. In dungeon_envs/_jit, {use} with it."


@pytest.mark.parametrize("name", INTERNALS)
def test_the_internals_are_where_we_expect_them(name):
    try:
        pkgutil.resolve_name(name)
    except (ImportError, AttributeError):
        pytest.fail(moved(name, INTERNALS[name]))


def test_numbas_own_objects_have_the_attributes_that_we_use():
    plain = numba.njit(moved)
    assert hasattr(plain, "_cache"), moved("Dispatcher._cache", "cache.py installs itself")
    assert hasattr(plain, "targetoptions"), moved("Dispatcher.targetoptions", "fingerprint.py tells kernels apart")
    assert hasattr(numba.extending.intrinsic(moved), "_defn"), moved("_Intrinsic._defn", "fingerprint.py reads code")


def test_an_entry_compiles_with_our_options_and_can_be_called_without_type_checks():
    @entry
    def double(number):
        return 2 * number

    assert bound_to(double, 1)(21) == 42, moved("what Dispatcher.compile returns", "compiling.py calls code directly")


@pytest.mark.parametrize(
    ("imports", "step"),
    [("from far import add_one", "add_one"), ("import far", "far.add_one"), ("import far as f", "f.add_one")],
)
def test_an_edit_to_what_a_kernel_uses_is_noticed_however_it_was_imported(imports, step, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr("sys.dont_write_bytecode", True)

    def after_editing(one, body):
        (tmp_path / "further.py").write_text(f"ONE = {one}")
        (tmp_path / "far.py").write_text(f"import numba, further\n@numba.njit\ndef add_one(x):\n    return {body}")
        scope = {}
        exec(f"{imports}\ndef outer(x):\n    return {step}(x)", scope)
        del sys.modules["far"], sys.modules["further"]
        return fingerprint(scope["outer"], "")

    first = after_editing(1, "x + further.ONE")
    commented = after_editing(1, "x + further.ONE  # a comment")
    assert first == commented
    assert len({first, after_editing(2, "x + further.ONE"), after_editing(1, "x - further.ONE")}) == 3


def test_an_edit_to_a_games_rules_is_noticed_by_the_entries_that_serve_any_game(monkeypatch):
    all_params = find_game(DICE).pack(find_game(DICE).read_rules({}))
    files = _CheckedFiles(cache_folders(), planning.move_all.py_func)
    key = ((numba.typeof(all_params),), "a processor")
    before = files._with_sources(key)
    monkeypatch.setattr("dungeon_envs._games.dungeon_dice.rules.FATAL_GUARDS", 4)
    assert files._with_sources(key) != before


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (slice(1, 3), slice(1, 4)),  # from Python 3.14, `row[1:3]` holds its slice as a constant
        ((slice(None), 0), (slice(2), 0)),
        ((..., 0), (0, ...)),
        (frozenset({1, 2}), frozenset({1, 3})),
        (1j, 2j),
        (range(2), range(3)),
        (np.dtype("i1"), np.dtype("i2")),
        (enum.IntEnum("Side", {"N": 0}), enum.IntEnum("Side", {"N": 1})),
    ],
)
def test_every_kind_of_constant_is_part_of_a_kernels_digest(one, other):
    def digest(constant):
        def kernel(row):
            return row[7]

        kernel.__code__ = kernel.__code__.replace(co_consts=(None, constant))
        return fingerprint(kernel, "")

    assert digest(one) == digest(one) != digest(other)


@pytest.mark.slow
def test_the_cache_is_shared_and_nothing_wrong_is_loaded_from_it(tmp_path):
    (tmp_path / "file").touch()
    unwritable = {"XDG_CACHE_HOME": str(tmp_path / "file"), "NUMBA_CACHE_DIR": str(tmp_path / "file")}

    def start(code=FIRST_STEP):
        return python(code, TMPDIR=str(tmp_path), **unwritable)

    cold = [process.communicate() for process in [start(), start()]]
    warm = start().communicate()
    assert float(cold[0][0]) == float(cold[1][0]) == float(warm[0])
    assert "compiling" in cold[0][1]
    assert warm[1] == ""

    (code,) = tmp_path.rglob("*.run-*.nbc")
    with code.open("r+b") as file:
        file.seek(4096)
        file.write(bytes(4096))
    output, errors = start().communicate()
    assert output == warm[0]
    assert "compiling" in errors
    assert start().communicate() == warm


def test_one_signatures_code_is_never_taken_for_anothers(tmp_path):
    files = _CheckedFiles(_Folders([tmp_path], tmp_path), make)
    files.save("dice", "the code for dice")
    shutil.copy(*(tmp_path / files._file_name(files._with_sources(key)) for key in ("dice", "tiles")))
    assert files.load("dice") == "the code for dice"
    assert files.load("tiles") is None


@pytest.mark.parametrize("has_a_writable_folder", [True, False])
def test_a_cache_that_was_filled_and_then_made_read_only_is_read(has_a_writable_folder, tmp_path, monkeypatch):
    filled = tmp_path / "image" / "code"
    others = [tmp_path / "home" / "code"] if has_a_writable_folder else []

    def loads_from_the_cache(function):
        monkeypatch.setattr(cache, "cache_folders", lambda: _usable([filled, *others]))
        kernel = entry(function)
        assert kernel(3) == function(3)
        return bool(kernel.stats.cache_hits)

    def double(number):
        return 2 * number

    def triple(number):
        return 3 * number

    def unless_in_the_image(dir):  # a folder's mode would not stop root
        if dir == filled:
            raise OSError(errno.EROFS, "Read-only file system")
        return (dir / "probe").open("w")

    assert not loads_from_the_cache(double)
    monkeypatch.setattr(tempfile, "TemporaryFile", unless_in_the_image)
    assert loads_from_the_cache(double)
    assert not loads_from_the_cache(triple)
    assert loads_from_the_cache(triple) == has_a_writable_folder
    assert len(list(filled.iterdir())) == 1


@pytest.mark.parametrize(("mode", "is_read"), [(0o755, True), (0o775, False), (0o757, False)])
def test_the_cache_of_the_packages_owner_is_read_only_if_nobody_else_can_write_it(mode, is_read, tmp_path, monkeypatch):
    folder = tmp_path / "image" / "code"
    _usable([folder])
    folder.chmod(mode)
    monkeypatch.setattr(cache, "__file__", str(tmp_path))
    monkeypatch.setattr(cache, "_USER", os.getuid() + 1)
    assert _usable([folder]).to_read == ([folder] if is_read else [])


def test_a_strangers_cache_is_not_read(tmp_path, monkeypatch):
    folder = tmp_path / "theirs" / "code"
    _usable([folder])
    if os.getuid() == 0:
        os.chown(folder.parent, 4321, 4321)
    else:
        monkeypatch.setattr(cache, "__file__", "/")
        monkeypatch.setattr(cache, "_USER", os.getuid() + 1)
    assert _usable([folder]) == ([], None)


def test_compiling_says_how_far_it_has_got(monkeypatch, capsys):
    monkeypatch.setattr(cache, "cache_folders", lambda: _Folders([], None))
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LINES", 0)
    double = inline(lambda number: 2 * number)
    assert entry(lambda number: double(number) + 1)(3) == 7
    assert "dungeon-envs: compiling function" in capsys.readouterr().err


@pytest.mark.slow
def test_helpers_compile_the_very_code_that_training_calls(tmp_path):
    code = f"""
from dungeon_agents._learners.move_ppo.compiling_ahead import training_warm_ups
from dungeon_envs._core import compiling_ahead, registry
compiling_ahead.usable_cores = lambda: 2
warm_ups = training_warm_ups(registry.find_game({DICE!r}))
compiling_ahead.start_compiling(warm_ups)
compiling_ahead._teams[0]._helpers[0].wait()
compiling_ahead.finish_compiling()
print(sum(len(one.kernel.signatures) for one in warm_ups))
"""
    compiled_by_the_first_process = python(code, NUMBA_CACHE_DIR=str(tmp_path)).communicate()[0]
    assert compiled_by_the_first_process == "0\n"
    ahead = {path.name for path in tmp_path.rglob("*.nbc")}
    dungeon_agents.train("dice-duel", tmp_path / "run", steps=1, set={"envs": 2, "goal": 2, "against": "optimal"})
    assert len(ahead) > 4
    assert ahead <= {path.name for path in cache_folders().to_write.glob("*.nbc")}


WARMED_UP = []


def note_warm_up(game):
    WARMED_UP.append(game)


@pytest.mark.parametrize(("cores", "done_here"), [(1, []), (2, ["first", "second"])])
def test_warm_ups_that_no_helper_can_begin_are_done_once_by_the_first_process(cores, done_here, monkeypatch):
    monkeypatch.setattr(compiling_ahead, "usable_cores", lambda: cores)
    monkeypatch.setattr(sys, "executable", "/no/such/python")
    WARMED_UP.clear()
    never_compiled = entry(note_warm_up)
    warm_ups = [compiling_ahead.WarmUp(note_warm_up, game, never_compiled) for game in ("first", "second")]
    for _ in range(2):
        compiling_ahead.start_compiling(warm_ups)
        compiling_ahead.finish_compiling()
    assert done_here == WARMED_UP


def test_switching_the_compiler_off_is_refused_by_name():
    assert "NUMBA_DISABLE_JIT is set" in python(FIRST_STEP, NUMBA_DISABLE_JIT="1").communicate()[1].splitlines()[-1]
