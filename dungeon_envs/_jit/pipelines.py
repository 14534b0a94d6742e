"""Numba's compiler, without the work that our kernels do not need.

Numba optimises every function and makes machine code of it, and then does both again inside each of its callers. An
inner kernel is never run by itself, so here it stays as plain LLVM code until an entry has linked it in. Without
that, a first step waits about half as long again.
"""

import gc
from typing import Any

import numba
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

from .progress import PROGRESS


class _NothingToRun:
    """Numba's code generator, except that there is no machine code to hand a function's environment to."""

    def __init__(self, real: Any) -> None:
        self._real = real

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)

    def set_env(self, name: str, environment: Any) -> None:
        pass


class _PartLibrary(JITCodeLibrary):  # type: ignore[misc]
    @property
    def codegen(self) -> Any:
        return _NothingToRun(self._codegen)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0


class PartCompiler(Compiler):  # type: ignore[misc]
    def __init__(self, typing_context: Any, target_context: Any, library: Any, *others: Any) -> None:
        super().__init__(typing_context, target_context, _PartLibrary(target_context.codegen(), "part"), *others)
        PROGRESS.count_function()


class _EntryLibrary(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_final_module(self) -> None:
        """Numba would first run a round of passes to prune reference counts, and kernels have none."""
        if numba.version_info.short < (0, 62):  # its pass managers are of an older kind
            super()._optimize_final_module()
            return
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


class EntryCompiler(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        """The garbage collector pauses, or it would go through all of torch's objects again and again."""
        self.state.library = _EntryLibrary(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        was_enabled = gc.isenabled()
        gc.disable()
        try:
            return super().compile_extra(function)
        finally:
            if was_enabled:
                gc.enable()


def once_for_all_constants(dispatcher: Any) -> Any:
    """Numba would compile a kernel afresh for each constant that it is called with. LLVM folds those in anyway."""
    find_template = dispatcher.get_call_template
    dispatcher.get_call_template = lambda args, keywords: find_template(
        tuple(map(numba.types.unliteral, args)), keywords
    )
    return dispatcher
