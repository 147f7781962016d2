"""Vector registers as Numba types, for kernels only.

Numba does not vectorise across a short loop, so these values are explicit LLVM vectors of float32. They take
`+ - * /`, `abs` and `[index]`, and a plain number beside one is spread over it. A set of lanes is an integer
with one bit a lane.
"""

import math
import operator
from collections.abc import Callable
from typing import Annotated, Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from priorplan_core.kernel import inline

WIDTH = 8
ALL_LANES = 2**WIDTH - 1
MAX_JOINTS = 16

_FLOAT, _DOUBLE, _INT32, _INT64 = ir.FloatType(), ir.DoubleType(), ir.IntType(32), ir.IntType(64)


class VectorType(types.Type):  # type: ignore[misc]
    """Numba's name for `width` float32 values in a register."""

    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"float32x{width}")


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: VectorType) -> None:
        super().__init__(manager, vector, ir.VectorType(_FLOAT, vector.width))


LANES, CONFIG = VectorType(WIDTH), VectorType(MAX_JOINTS)

type Lanes = Annotated[Any, LANES]  # one quantity, for eight configurations at once
type Config = Annotated[Any, CONFIG]  # one configuration, zero past the last joint


def _first_vector(*arguments: Any) -> VectorType | None:
    return next((argument for argument in arguments if isinstance(argument, VectorType)), None)


def _spread(builder: Any, scalar: Any, width: int) -> Any:
    single = builder.insert_element(ir.VectorType(scalar.type, width)(ir.Undefined), scalar, _INT32(0))
    return builder.shuffle_vector(single, single, ir.VectorType(_INT32, width)([0] * width))


def _define(
    name: Any, arity: int, emit: Callable[..., Any], result: Any = None, over: VectorType | None = None
) -> Any:
    """Make `name` emit code, with each number among its arguments spread over a vector."""
    if isinstance(name, str):
        name = lambda *_: NotImplemented  # noqa: E731

    def typed(*arguments: Any) -> Any:
        vector = over or _first_vector(*arguments)
        numeric = all(isinstance(argument, VectorType | types.Number) for argument in arguments)
        return (result or vector) if vector and numeric else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = over or _first_vector(*signature.args)
        assert vector is not None
        operands = [
            value
            if isinstance(kind, VectorType)
            else _spread(builder, context.cast(builder, value, kind, types.float32), vector.width)
            for kind, value in zip(signature.args, values, strict=True)
        ]
        return emit(builder, *operands)

    typers = (lambda: typed(), lambda a: typed(a), lambda a, b: typed(a, b), lambda a, b, c: typed(a, b, c))
    type_callable(name)(lambda _: typers[arity] if arity < 4 else lambda a, b, c, d: typed(a, b, c, d))
    if name.__module__ == __name__:
        lower_builtin(name, *[types.Any] * arity)(lower)
    else:  # an operator, which other types share
        mixed = [(VectorType, VectorType), (VectorType, types.Number), (types.Number, VectorType)]
        for pattern in mixed if arity == 2 else [(VectorType,)]:
            lower_builtin(name, *pattern)(lower)
    return name


def _llvm(name: str) -> Callable[[Any, Any], Any]:
    def emit(builder: Any, value: Any) -> Any:
        signature = ir.FunctionType(value.type, [value.type])
        function = cgutils.get_or_insert_function(
            builder.module, signature, f"llvm.{name}.v{value.type.count}f32"
        )
        return builder.call(function, [value])

    return emit


def _arithmetic(instruction: str) -> Callable[[Any, Any, Any], Any]:
    # Fused multiply-add is the only liberty taken, so that the rounding bound in `assembly.slack` holds.
    return lambda builder, a, b: getattr(builder, instruction)(a, b, flags=("contract",))


def _where_less(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)


def _minimum(builder: Any, a: Any, b: Any) -> Any:
    return _where_less(builder, a, b, a, b)


def _maximum(builder: Any, a: Any, b: Any) -> Any:
    return _where_less(builder, b, a, a, b)


def _less(builder: Any, a: Any, b: Any) -> Any:
    return builder.zext(builder.bitcast(builder.fcmp_ordered("<", a, b), ir.IntType(a.type.count)), _INT64)


def _folded(combine: Callable[[Any, Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def emit(builder: Any, value: Any) -> Any:
        while (half := value.type.count // 2) >= 1:
            picks = [ir.VectorType(_INT32, half)(list(range(first, first + half))) for first in (0, half)]
            value = combine(builder, *(builder.shuffle_vector(value, value, pick) for pick in picks))
        return builder.fpext(builder.extract_element(value, _INT32(0)), _DOUBLE)

    return emit


def _numbers(width: int) -> Any:
    return ir.VectorType(_FLOAT, width)([float(index) for index in range(width)])


def _replaced(builder: Any, vector: Any, index: Any, value: Any) -> Any:
    return builder.select(builder.fcmp_ordered("==", _numbers(vector.type.count), index), value, vector)


for _operators, _instruction in (
    ((operator.add, operator.iadd), "fadd"),
    ((operator.sub, operator.isub), "fsub"),
    ((operator.mul, operator.imul), "fmul"),
    ((operator.truediv,), "fdiv"),
):
    for _operator in _operators:
        _define(_operator, 2, _arithmetic(_instruction))
_define(operator.neg, 1, lambda builder, a: builder.fneg(a))
_define(abs, 1, _llvm("fabs"))

spread: Callable[[float], Lanes] = _define("spread", 1, lambda _, a: a, over=LANES)
filled: Callable[[float], Config] = _define("filled", 1, lambda _, a: a, over=CONFIG)
lane_numbers: Callable[[], Lanes] = _define("lane_numbers", 0, lambda _: _numbers(WIDTH), over=LANES)
replaced: Callable[[Any, int, float], Any] = _define("replaced", 3, _replaced)
sqrt: Callable[[Any], Any] = _define("sqrt", 1, _llvm("sqrt"))
rounded: Callable[[Any], Any] = _define("rounded", 1, _llvm("rint"))
minimum: Callable[[Any, Any], Any] = _define("minimum", 2, _minimum)
maximum: Callable[[Any, Any], Any] = _define("maximum", 2, _maximum)
where_less: Callable[[Any, Any, Any, Any], Any] = _define("where_less", 4, _where_less)
less: Callable[[Any, Any], int] = _define("less", 2, _less, types.int64)  # the lanes where a < b; NaN is not
least: Callable[[Any], float] = _define("least", 1, _folded(_minimum), types.float64)
greatest: Callable[[Any], float] = _define("greatest", 1, _folded(_maximum), types.float64)
total: Callable[[Any], float] = _define("total", 1, _folded(_arithmetic("fadd")), types.float64)


def first_lane(lanes: int) -> int:
    """Return the lowest lane of a set that is not empty."""
    return (lanes & -lanes).bit_length() - 1


type_callable(first_lane)(lambda _: lambda lanes: types.int64)
lower_builtin(first_lane, types.Integer)(
    lambda _, builder, __, values: builder.cttz(values[0], cgutils.true_bit)
)


@type_callable(operator.getitem)  # type: ignore[untyped-decorator]
def _type_item(_context: Any) -> Any:
    return lambda vector, index: types.float64 if isinstance(vector, VectorType) else None


@lower_builtin(operator.getitem, VectorType, types.Integer)  # type: ignore[untyped-decorator]
def _item(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
    return builder.fpext(builder.extract_element(*values), _DOUBLE)


@inline
def clamp(value: Any, low: Any, high: Any) -> Any:
    """Return the vector, held between two bounds."""
    return minimum(maximum(value, low), high)


@inline
def distance(a: Config, b: Config) -> float:
    """Return the Euclidean distance between two configurations."""
    return math.sqrt(total((a - b) * (a - b)))


@inline
def sin_cos(angle: Lanes) -> tuple[Lanes, Lanes]:
    """Return the sine and cosine, from the Taylor series of the half angle."""
    half = 0.5 * (angle - math.tau * rounded(angle * (1 / math.tau)))
    x = half * half
    sin = half * (1 + x * (-1 / 6 + x * (1 / 120 + x * (-1 / 5040 + x * (1 / 362880 - x * (1 / 39916800))))))
    cos = -1 / 720 + x * (1 / 40320 + x * (-1 / 3628800 + x * (1 / 479001600)))
    cos = 1 + x * (-1 / 2 + x * (1 / 24 + x * cos))
    return 2 * sin * cos, 1 - 2 * sin * sin
