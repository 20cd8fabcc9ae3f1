"""Changes to how numba compiles, which halve the first run's wait and speed up the crowd.

They reach into numba's internals, which is why its version is bounded.
"""

from types import SimpleNamespace
from typing import Any

from numba import types
from numba.core import compiler, config
from numba.core.codegen import JITCodeLibrary
from numba.extending import intrinsic, models, register_model

from msrlab.exchange.compiled.interpreter import INTERPRETED


class _LinkOnly(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    @property
    def codegen(self) -> Any:
        # With no machine code there is nowhere to note the Python environment, and no use for it.
        return SimpleNamespace(set_env=lambda *_: None) if self._finalized else self._codegen


class PartCompiler(compiler.Compiler):  # type: ignore[misc]
    """For code that only other compiled code calls: the caller optimises it and emits it.

    Left alone, numba does both again at every level of nesting.
    """

    def define_pipelines(self) -> Any:
        self.state.library = _LinkOnly(self.state.targetctx.codegen(), "kernel")
        return super().define_pipelines()


class _BundleType(types.NamedTuple):  # type: ignore[misc]
    pass


@register_model(_BundleType)
class _BundleModel(models.TupleModel):  # type: ignore[misc]
    def get_argument_type(self) -> Any:
        return self.get_value_type()

    def as_argument(self, builder: Any, value: Any) -> Any:
        return value

    def from_argument(self, builder: Any, value: Any) -> Any:
        return value


def _bundled_type(kind: Any) -> Any:
    if isinstance(kind, types.NamedTuple):
        return _BundleType(tuple(map(_bundled_type, kind)), kind.instance_class)
    return kind


@intrinsic  # type: ignore[untyped-decorator]
def _bundled(typing_context: Any, arguments: Any) -> Any:
    """The same arguments, with each named tuple typed so that kernels pass it on as one value.

    Otherwise numba writes out seven values for each array in it, at every call.
    """
    result = types.BaseTuple.from_types([_bundled_type(kind) for kind in arguments])
    return result(arguments), lambda context, builder, signature, values: values[0]


bundled: Any = tuple if INTERPRETED else _bundled


class EntryCompiler(compiler.Compiler):  # type: ignore[misc]
    """Promises that no two array arguments overlap, so that values can stay in registers."""

    def define_pipelines(self) -> Any:
        self.state.flags.noalias = True
        return super().define_pipelines()

    def _compile_core(self) -> Any:
        """Also packs the like steps of an unrolled loop into vectors, which numba leaves off."""
        usual, config.SLP_VECTORIZE = config.SLP_VECTORIZE, True
        try:
            return super()._compile_core()
        finally:
            config.SLP_VECTORIZE = usual
