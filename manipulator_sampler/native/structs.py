"""Named data that kernels receive as one address.

Passing a tuple of arrays copies every descriptor at each call, from Python and between kernels. A `Struct`
is declared by its annotations and a `Table` by its row type, usually a NamedTuple. In memory a `float` is
float32; in a kernel it is an ordinary number. Kernels check no index.
"""

import operator
from collections.abc import Callable
from functools import cache
from typing import Annotated, Any, ClassVar, TypeAliasType, get_args, get_origin, get_type_hints

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.typing.templates import AttributeTemplate
from numba.core.typing.templates import infer_getattr as typed_attributes
from numba.extending import (
    NativeValue,
    intrinsic,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    type_callable,
    unbox,
)

from manipulator_sampler.native.lanes import LANES, Lanes, VectorType

_ALIGNMENT = 64  # a cache line
_INT64 = ir.IntType(64)
_NUMBERS = {float: types.float64, int: types.int64, bool: types.boolean}
_STORED = {types.float64: types.float32, types.int64: types.int64, types.boolean: types.uint8}


class Table[Row]:
    """A fixed number of rows, all zero at first. Kernels index it; Python uses `array`."""

    def __init__(self, row: Any, size: int) -> None:
        layout = _layout(_numba_type(row))
        memory = np.zeros(size * layout.itemsize + _ALIGNMENT, np.uint8)
        skip = -memory.ctypes.data % _ALIGNMENT
        self.address = memory.ctypes.data + skip
        self.array: np.ndarray = np.ndarray(size, layout, memory, skip)

    @classmethod
    def of(cls, row: Any, rows: Any) -> "Table[Any]":
        """Return a table that holds `rows`. A `Struct` in a row is given, and kept alive, by its owner."""
        table = cls(row, len(rows))
        if len(rows):
            table.array[:] = rows
        return table

    def __getitem__(self, index: int) -> Row:
        raise TypeError("only kernels index a table")

    def __setitem__(self, index: int, row: Row) -> None:
        raise TypeError("only kernels index a table")


class Struct:
    """Fields that Python and kernels both read and write. Only Python sets a table, struct or function."""

    _numba_type_: ClassVar["_StructType"]

    def __init_subclass__(cls) -> None:
        cls._numba_type_ = _StructType(cls)

    def __init__(self, **values: Any) -> None:
        _add_properties(self._numba_type_)
        memory = np.zeros(1, self._numba_type_.layout)
        self.address = memory.ctypes.data
        # A number is read much sooner from a memoryview than from an array.
        self._views = {
            name: memory[name] if memory[name].dtype.names or memory[name].ndim > 1 else _number(memory, name)
            for name in self._numba_type_.fields
        }
        self._targets: dict[str, Any] = {}
        for name, value in values.items():
            setattr(self, name, value)


def _number(memory: np.ndarray, name: str) -> Any:
    kind, offset = memory.dtype.fields[name][:2]  # type: ignore[index]
    field: Any = memory.view(np.uint8).data[offset : offset + kind.itemsize]
    return field.cast(kind.char)


@cache
def _add_properties(struct: "_StructType") -> None:
    # Not done when the class is made, since its annotations may name it.
    for name, kind in struct.fields.items():
        setattr(struct.declared, name, _field(name, kind))


def _field(name: str, kind: Any) -> property:
    def get_value(struct: Struct) -> Any:
        return struct._views[name][0]

    def set_value(struct: Struct, value: Any) -> None:
        struct._views[name][0] = value

    def set_target(struct: Struct, target: Any) -> None:
        struct._targets[name] = target
        struct._views[name][0] = _entry(target, kind) if isinstance(kind, _FunctionType) else target.address

    if isinstance(kind, _Address):
        return property(lambda struct: struct._targets[name], set_target)
    return property(get_value, set_value)


class _Address(types.Type):  # type: ignore[misc]
    pass


class _TableType(_Address):
    def __init__(self, row: Any) -> None:
        self.row = row
        super().__init__(f"Table[{row}]")


class _FunctionType(_Address):
    def __init__(self, arguments: tuple[Any, ...], result: Any) -> None:
        self.arguments, self.result = arguments, result
        super().__init__(f"Function[{arguments}, {result}]")


class _StructType(_Address):
    def __init__(self, declared: type) -> None:
        self.declared = declared
        super().__init__(f"{declared.__module__}.{declared.__name__}")

    @property
    def fields(self) -> dict[str, Any]:
        return _fields(self.declared)

    @property
    def layout(self) -> np.dtype[Any]:
        return np.dtype([(name, _layout(kind)) for name, kind in self.fields.items()])


for _kind in (_TableType, _FunctionType, _StructType):
    register_model(_kind)(models.OpaqueModel)


@cache
def _fields(declared: type, leaf: Any = None) -> dict[str, Any]:
    hints = get_type_hints(declared, include_extras=True)
    return {name: _numba_type(hint, leaf) for name, hint in hints.items() if not name.startswith("_")}


def _numba_type(hint: Any, leaf: Any = None) -> Any:
    """Return an annotation's type in a kernel. `Annotated[X, leaf]` says what `Any` in X stands for."""
    if isinstance(hint, TypeAliasType):
        return _numba_type(hint.__value__, leaf)
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return _numba_type(arguments[0], arguments[1])
    if origin is Table:
        return _TableType(_numba_type(arguments[0]))
    if origin is Callable:
        return _FunctionType(tuple(map(_numba_type, arguments[0])), _numba_type(arguments[1]))
    if hint is Any:
        return leaf
    if issubclass(hint, Struct):
        return hint._numba_type_
    if issubclass(hint, tuple):
        return types.BaseTuple.from_types(list(_fields(hint, leaf).values()), hint)
    return _NUMBERS[hint]


@cache
def _layout(kind: Any) -> np.dtype[Any]:
    if isinstance(kind, VectorType):
        return np.dtype((np.float32, kind.width))
    if isinstance(kind, _Address):
        return np.dtype(np.int64)
    if isinstance(kind, types.BaseNamedTuple):
        return np.dtype([(name, _layout(member)) for name, member in zip(kind.fields, kind, strict=True)])
    return np.dtype(str(_STORED[kind]))


@cache
def _entry(dispatcher: Any, kind: _FunctionType) -> int:
    dispatcher.compile(kind.arguments)
    compiled = dispatcher.overloads[kind.arguments]
    assert compiled.signature.return_type == kind.result
    return int(compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name))


def _members(builder: Any, address: Any, kind: Any) -> list[tuple[Any, Any]]:
    offsets = [_layout(kind).fields[name][1] for name in kind.fields]  # type: ignore[index]
    return [
        (builder.gep(address, [_INT64(offset)]), member) for offset, member in zip(offsets, kind, strict=True)
    ]


def _load(context: Any, builder: Any, address: Any, kind: Any) -> Any:
    if isinstance(kind, types.BaseNamedTuple):
        members = [_load(context, builder, *member) for member in _members(builder, address, kind)]
        return context.make_tuple(builder, kind, members)
    stored = _STORED.get(kind, kind)
    value = builder.load(builder.bitcast(address, context.get_value_type(stored).as_pointer()), align=1)
    if isinstance(kind, _Address):
        value.set_metadata("invariant.load", builder.module.add_metadata([]))
    return context.cast(builder, value, stored, kind)


def _store(context: Any, builder: Any, address: Any, kind: Any, value: Any, given: Any) -> None:
    if isinstance(kind, types.BaseNamedTuple):
        for index, member in enumerate(_members(builder, address, kind)):
            _store(context, builder, *member, builder.extract_value(value, index), given[index])
    else:
        value = context.cast(builder, value, given, _STORED.get(kind, kind))
        builder.store(value, builder.bitcast(address, value.type.as_pointer()), align=1)


def _row(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    index = context.cast(builder, values[1], signature.args[1], types.int64)
    return builder.gep(values[0], [builder.mul(index, _INT64(_layout(signature.args[0].row).itemsize))])


def _member(builder: Any, struct: _StructType, address: Any, name: str) -> Any:
    return builder.gep(address, [_INT64(struct.layout.fields[name][1])])  # type: ignore[index]


def _get_row(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return _load(context, builder, _row(context, builder, signature, values), signature.return_type)


def _set_row(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    table, _, given = signature.args
    _store(context, builder, _row(context, builder, signature, values), table.row, values[2], given)
    return context.get_dummy_value()


def _get_field(context: Any, builder: Any, struct: _StructType, address: Any, name: str) -> Any:
    return _load(context, builder, _member(builder, struct, address, name), struct.fields[name])


def _set_field(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    struct, given = signature.args
    _store(context, builder, _member(builder, struct, values[0], name), struct.fields[name], values[1], given)


def _unbox(_struct: _StructType, instance: Any, call: Any) -> Any:
    address = call.pyapi.object_getattr_string(instance, "address")
    pointer = call.pyapi.long_as_voidptr(address)
    call.pyapi.decref(address)
    return NativeValue(pointer)


class _Attributes(AttributeTemplate):  # type: ignore[misc]
    key = _StructType

    def generic_resolve(self, struct: _StructType, name: str) -> Any:
        return struct.fields.get(name)


def window(table: Table[float], first: int) -> Lanes:
    """Return eight rows of a table of numbers, from `first` on."""
    return table.array[first : first + LANES.width]


def _call(_typing: Any, function: _FunctionType, arguments: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        convention = context.call_conv
        pointer_type = convention.get_function_type(function.result, function.arguments).as_pointer()
        unpacked = [builder.extract_value(values[1], index) for index in range(len(arguments))]
        callee = builder.bitcast(values[0], pointer_type)
        return convention.call_function(builder, callee, function.result, function.arguments, unpacked)[1]

    return (function.result(function, arguments), emit) if tuple(arguments) == function.arguments else None


# call(function, arguments) runs the kernel in a `Callable` field. A direct call would compile the callee
# again into each caller, at every level above it.
call: Callable[[Callable[..., Any], tuple[Any, ...]], Any] = intrinsic(_call)

type_callable(operator.getitem)(
    lambda _: lambda table, index: table.row if isinstance(table, _TableType) else None
)
type_callable(operator.setitem)(
    lambda _: lambda table, index, row: types.none if isinstance(table, _TableType) else None
)
type_callable(window)(lambda _: lambda table, first: LANES)
lower_builtin(operator.getitem, _TableType, types.Integer)(_get_row)
lower_builtin(operator.setitem, _TableType, types.Integer, types.Any)(_set_row)
lower_builtin(window, _TableType, types.Integer)(_get_row)
typed_attributes(_Attributes)
lower_getattr_generic(_StructType)(_get_field)
lower_setattr_generic(_StructType)(_set_field)
unbox(_StructType)(_unbox)
