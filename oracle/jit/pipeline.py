"""Two changes to numba's own machinery: inner functions are optimised once, and a damaged cache is no error."""

from contextlib import suppress
from typing import Any

from numba.core import codegen
from numba.core.caching import FunctionCache
from numba.core.compiler import Compiler


class _InnerLibrary(codegen.JITCodeLibrary):
    """LLVM code that is only ever linked into its callers."""

    def _optimize_final_module(self) -> None:
        # The innermost functions are small, and their loops come out quicker if they are optimised before inlining.
        if not any(isinstance(callee, _InnerLibrary) for callee in self._linking_libraries):
            super()._optimize_final_module()

    def _finalize_final_module(self) -> None:
        self._finalized = True


class InnerCompiler(Compiler):
    """For functions that only compiled code calls.

    numba optimises each function with all that it calls, and turns the lot into machine code. A game's innermost
    functions would go through that again for every function above them. Here only the entry from Python does.
    """

    def compile_extra(self, function: Any) -> Any:
        state = self.state
        state.flags.no_compile = True
        state.library = _InnerLibrary(state.targetctx.codegen(), function.__qualname__)
        result = super().compile_extra(function)
        # numba files a compiled function under its entry point, which must be a built-in, and is never called here.
        key = list[None]().clear
        state.targetctx.insert_user_function(key, result.fndesc, [result.library])
        return result._replace(entry_point=key)


class ForgivingCache(FunctionCache):
    """A cache whose failures cost a compilation, and never the run."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # a damaged pickle can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(Exception):  # a full disk, or a damaged index that could not be replaced
            super().save_overload(signature, result)
