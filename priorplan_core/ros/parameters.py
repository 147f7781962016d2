"""A Settings class as ROS parameters: one for each field, with dotted names for nested settings."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python
from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor

from priorplan_core.errors import InputError
from priorplan_core.settings import Settings, model_in

AnySettings = TypeVar("AnySettings", bound=Settings)

SOURCE = "parameters"
_BOUNDS = {"ge": ">=", "gt": ">", "le": "<=", "lt": "<"}


class Declaration(NamedTuple):
    """The arguments of `Node.declare_parameter`."""

    name: str
    value: Any  # None where the setting is unset
    descriptor: ParameterDescriptor


def with_overrides(
    model: type[AnySettings], base: AnySettings | None, overrides: Mapping[str, Any], prefix: str
) -> AnySettings:
    """Return `base`, or the defaults, changed by those `overrides` that name a field after `prefix`."""
    try:
        return model.parse(_merged(model, base, overrides, prefix))
    except InputError as error:
        raise InputError(error.problem, SOURCE, (prefix + error.place).rstrip(".")) from None


def _merged(
    model: type[BaseModel], base: BaseModel | None, overrides: Mapping[str, Any], prefix: str
) -> dict[str, Any]:
    values = {name: getattr(base, name) for name in base.model_fields_set} if base else {}
    for name, field in model.model_fields.items():
        key, nested = prefix + name, model_in(field.annotation)
        if key in overrides:
            # ROS has no null, so launch files pass an empty string.
            values[name] = None if overrides[key] == "" and field.default is None else overrides[key]
        elif nested and any(other.startswith(f"{key}.") for other in overrides):
            current = values.get(name, field.get_default(call_default_factory=True))
            inner = current if isinstance(current, BaseModel) else None
            values[name] = _merged(nested, inner, overrides, f"{key}.")
    return values


def declarations(model: type[BaseModel], settings: BaseModel | None, prefix: str) -> Iterator[Declaration]:
    """Yield a read-only parameter for each field that ROS has a type for."""
    for name, field in model.model_fields.items():
        value, nested = getattr(settings, name, None), model_in(field.annotation)
        if nested and (value is None or isinstance(value, BaseModel)):
            yield from declarations(nested, value, f"{prefix}{name}.")
        elif _is_flat(plain := to_jsonable_python(value)):
            if field.annotation is float and plain is not None:
                plain = float(plain)  # a default may be written as a whole number
            yield Declaration(prefix + name, plain, _descriptor(field, plain))


def _is_flat(value: Any) -> bool:
    if isinstance(value, list):
        return any(all(type(item) is kind for item in value) for kind in (bool, int, float, str))
    return not isinstance(value, dict)


def _descriptor(field: FieldInfo, value: Any) -> ParameterDescriptor:
    bounds = {key: getattr(rule, key) for rule in field.metadata for key in _BOUNDS if hasattr(rule, key)}
    descriptor = ParameterDescriptor(
        description=field.description or "",
        additional_constraints=", ".join(f"{_BOUNDS[key]} {bound:g}" for key, bound in bounds.items()),
        read_only=True,
        dynamic_typing=value is None,
    )
    low, high = bounds.get("ge", bounds.get("gt", -math.inf)), bounds.get("le", bounds.get("lt", math.inf))
    if bounds and type(value) is float:
        descriptor.floating_point_range = [FloatingPointRange(from_value=float(low), to_value=float(high))]
    elif bounds and type(value) is int:
        low, high = max(low + ("gt" in bounds), -(2**63)), min(high - ("lt" in bounds), 2**63 - 1)
        descriptor.integer_range = [IntegerRange(from_value=int(low), to_value=int(high))]
    return descriptor
