"""The disk cache, and what we use of Numba's and llvmlite's insides."""

import pkgutil
import shutil
import sys

import numba
import pytest
from helpers import make, python

from dungeon_envs._jit.cache import _CheckedFiles
from dungeon_envs._jit.compiling import bound_to, entry
from dungeon_envs._jit.fingerprint import fingerprint

FIRST_STEP = (
    "import gymnasium, dungeon_envs; e = gymnasium.make('DungeonDice-v0'); e.reset(seed=0); print(e.step(0)[0].sum())"
)

INTERNALS = {
    "numba.core.caching:FunctionCache._load_overload": "cache.py loads code without importing the compiler",
    "numba.core.caching:FunctionCache._save_overload": "cache.py saves code",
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
    plain = numba.njit(cache=True)(moved)
    assert hasattr(plain, "_cache"), moved("Dispatcher._cache", "cache.py installs itself")
    assert hasattr(plain._cache, "_cache_file"), moved("FunctionCache._cache_file", "cache.py checks its files")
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
    assert start().communicate() == cold[0]
    assert start().communicate() == warm


def test_one_signatures_code_is_never_taken_for_anothers(tmp_path):
    files = _CheckedFiles(tmp_path, make)
    files.save("dice", "the code for dice")
    shutil.copy(*(files._path(files._with_sources(key)) for key in ("dice", "tiles")))
    assert files.load("dice") == "the code for dice"
    assert files.load("tiles") is None


def test_switching_the_compiler_off_is_refused_by_name():
    assert "NUMBA_DISABLE_JIT is set" in python(FIRST_STEP, NUMBA_DISABLE_JIT="1").communicate()[1].splitlines()[-1]
