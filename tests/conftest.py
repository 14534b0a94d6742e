import os
import signal

# Before Numba, torch and Ray are imported, here and in every process that a test starts.
os.environ.setdefault("NUMBA_BOUNDSCHECK", "1")
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MPLBACKEND="agg", RAY_USAGE_STATS_ENABLED="0")
os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # keeps Ray on 127.0.0.1

import pytest
from hypothesis import HealthCheck, settings

from dungeon_envs._jit import progress

progress.SECONDS_BETWEEN_LINES = float("inf")  # or any test that compiles a kernel could find one in its output

settings.register_profile(
    "quick", max_examples=60, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("fuzz", settings.get_profile("quick"), max_examples=10_000, derandomize=False)
settings.load_profile("quick")

# A background job starts with Ctrl-C ignored, and would pass that on to the commands that tests stop with it.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def dungeon(capsys, tmp_path, monkeypatch):
    """Runs the command in this process, in an empty folder. Gives its status, output and errors."""
    from dungeon_agents._cli import main

    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return stop.value.code, *capsys.readouterr()

    return run


@pytest.fixture(scope="session")
def tile_run(tmp_path_factory):
    """A finished run of tiles-solo, which tests must not change."""
    import dungeon_agents

    folder = tmp_path_factory.mktemp("runs") / "tiles"
    settings = {"envs": 128, "batch_size": 256, "times": 2, "episodes": 100}
    dungeon_agents.train("tiles-solo", folder, steps=40_000, set=settings, quiet=True)
    return folder
