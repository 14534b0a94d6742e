PYTHON ?= python3
# Installed first, so that pip settles on it: the newest torch that has a wheel for this machine, up to the tested one.
USUAL_TORCH = "torch>=2.8,<=2.13.0"
TORCH ?= $(USUAL_TORCH)
NEW_ENOUGH = -c 'import sys; sys.exit(sys.version_info < (3, 11))'
BIN = .venv/bin
# Python compiles what it imports, once. That is much quicker than pip compiling every file of every package.
INSTALL = pip install -q --no-compile
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test docs check quick-pytest pytest lint test-examples test-lowest check-gpu soak fuzz

demo: .venv/has-train
	@run=runs/demo-$$(date +%Y%m%d-%H%M%S) && set -x && \
	$(BIN)/dungeon train dice-duel --seconds 60 --out $$run && \
	$(BIN)/dungeon evaluate dungeon-dice $$run --against heuristic

test: .venv/has-dev
	$(MAKE) -j 2 pytest lint docs

# Lint, types and the quick tests.
check: .venv/has-dev
	$(MAKE) -j 2 lint quick-pytest

quick-pytest: .venv/has-dev
	$(BIN)/pytest -q -n 2 --dist loadfile -m "not slow"

pytest: .venv/has-dev
	$(BIN)/pytest -n 2 --dist loadfile

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Any warning fails the build, and so does a broken link or anchor.
docs: .venv/has-dev
	rm -rf site
	$(BIN)/sphinx-build -q -W -E -c scripts/site -d build/doctrees . site

# RLlib pins Gymnasium, so the examples get a venv of their own.
test-examples:
	$(PYTHON) -m venv .venv-examples
	.venv-examples/bin/$(INSTALL) $(TORCH)
	.venv-examples/bin/$(INSTALL) -e ".[dev,openenv]" "ray[rllib]" mctx peft tianshou torchrl trl
	.venv-examples/bin/pytest -rs tests/test_examples.py tests/test_openenv.py

# For a machine with an NVIDIA GPU. Without one, it runs small on the CPU.
check-gpu:
	$(PYTHON) -m venv .venv-gpu
	.venv-gpu/bin/$(INSTALL) $(TORCH)
	.venv-gpu/bin/$(INSTALL) -e ".[dev]" mctx $(if $(shell command -v nvidia-smi),"jax[cuda13]")
	.venv-gpu/bin/python scripts/check_device.py

# The whole suite on the lowest version of each dependency that pyproject.toml admits.
# Inspect needs a later pydantic than the rest does, so its tests run before pydantic is lowered.
test-lowest:
	$(PYTHON) -m venv .venv-lowest
	$(PYTHON) scripts/lowest_versions.py > .venv-lowest/lowest.txt
	grep -v pydantic .venv-lowest/lowest.txt > .venv-lowest/beside-inspect.txt
	.venv-lowest/bin/$(INSTALL) -c .venv-lowest/beside-inspect.txt -e ".[dev]"
	.venv-lowest/bin/pytest tests/test_inspect.py
	.venv-lowest/bin/pip uninstall -q -y inspect-ai
	.venv-lowest/bin/$(INSTALL) -c .venv-lowest/lowest.txt -e .
	.venv-lowest/bin/pytest -n 2 --dist loadfile --ignore tests/test_inspect.py

soak: .venv/has-dev
	SOAK_STEPS=1e8 $(BIN)/pytest -n 2 tests/test_soak.py

fuzz: .venv/has-dev
	$(BIN)/pytest -n 2 --hypothesis-profile fuzz tests/test_fuzzing.py

.venv/has-%: pyproject.toml
	@if ! { test -x $(BIN)/pip && $(BIN)/python $(NEW_ENOUGH); }; then \
		$(PYTHON) $(NEW_ENOUGH) || { echo "This needs Python 3.11 or later. Name one, as in: make demo PYTHON=python3.12"; exit 1; }; \
		$(PYTHON) -m venv --clear .venv; \
	fi
ifeq ($(shell uname -s) $(TORCH),Linux $(USUAL_TORCH))
	@test -e $(BIN)/torchrun || { \
		echo "On Linux, pip's usual torch comes with CUDA: a download of about 3 GB. For a build of 200 MB, press Ctrl-C and"; \
		echo 'run make again with TORCH="torch --index-url https://download.pytorch.org/whl/cpu"'; }
endif
	$(BIN)/$(INSTALL) $(TORCH)
	$(BIN)/$(INSTALL) -e ".[$*]"
	touch $@
