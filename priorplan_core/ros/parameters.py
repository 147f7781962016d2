"""A Settings class as ROS parameters: one for each field, with dotted names for nested settings."""

import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from difflib import get_close_matches
from itertools import pairwise
from typing import Any, NamedTuple, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python
from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from priorplan_core.errors import InputError, unknown_name
from priorplan_core.ros.sections import read_sections
from priorplan_core.settings import Settings, model_in

SOURCE = "parameters"
_BOUNDS = {"ge": ">=", "gt": ">", "le": "<=", "lt": "<"}


class Declaration(NamedTuple):
    """The arguments of `Node.declare_parameter`."""

    name: str
    value: Any  # None where the setting is unset
    descriptor: ParameterDescriptor


def declare[AnySettings: Settings](
    node: Node,
    model: type[AnySettings],
    prefix: str,
    base: AnySettings | None,
    live: Collection[str],
    apply: Callable[[AnySettings], object],
) -> AnySettings:
    """Declare a node's parameters, and return its settings. `BaseNode.declare_settings` has the details."""
    overrides = {name: given.value for name, given in node._parameter_overrides.items()}
    settings = with_overrides(model, base, overrides, prefix)
    live_names = {prefix + name for name in live}
    for name, value, descriptor in declarations(model, settings, prefix):
        descriptor.read_only = name not in live_names
        node.declare_parameter(name, value, descriptor, ignore_override=True)

    def change(changed: Sequence[Parameter]) -> SetParametersResult:
        nonlocal settings
        if values := {given.name: given.value for given in changed if given.name in live_names}:
            try:
                apply(new := with_overrides(model, settings, values, prefix))
            except InputError as error:
                return SetParametersResult(successful=False, reason=str(error))
            settings = new
        return SetParametersResult(successful=True)

    if live:
        node.add_on_set_parameters_callback(change)
    return settings


def refuse_unknown(node: Node, arguments: Sequence[str]) -> None:
    """Refuse a parameter that the command line addresses to this node, and that it has not declared.

    One in a section for several nodes may be meant for another, so a near miss there is only logged.
    """
    own = set()
    for flag, value in pairwise(arguments):
        if flag in ("-p", "--param"):
            own.add(value.partition(":=")[0].rpartition(":")[2])
        elif flag == "--params-file":
            for section, values in read_sections(value):
                own.update(values if section.rpartition("/")[2] == node.get_name() else ())
    declared = list(node.get_parameters_by_prefix(""))
    for name in node._parameter_overrides:
        if name in declared or name.startswith("qos_overrides."):
            continue
        if name in own:
            raise InputError(unknown_name("parameter", name, declared), SOURCE)
        for nearest in get_close_matches(name, declared, n=1, cutoff=0.9):
            node.get_logger().warning(f"ignoring the parameter {name!r} (did you mean {nearest!r}?)")


def with_overrides[AnySettings: Settings](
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
        if key in overrides and get_origin(field.annotation) in (tuple, list) and _is_empty(overrides[key]):
            values[name] = ()
        elif key in overrides:
            # ROS has no null, so launch files pass an empty string.
            values[name] = None if overrides[key] == "" and field.default is None else overrides[key]
        elif nested and any(other.startswith(f"{key}.") for other in overrides):
            current = values.get(name, field.get_default(call_default_factory=True))
            inner = current if isinstance(current, BaseModel) else None
            values[name] = _merged(nested, inner, overrides, f"{key}.")
    return values


def _is_empty(value: Any) -> bool:
    # ROS cannot tell the type of `[]`, and gives None for it.
    return value is None or value in ("", [""])


def declarations(model: type[BaseModel], settings: BaseModel | None, prefix: str) -> Iterator[Declaration]:
    """Yield a parameter for each field that ROS has a type for."""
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
        dynamic_typing=value is None or value == [],
    )
    low, high = bounds.get("ge", bounds.get("gt", -math.inf)), bounds.get("le", bounds.get("lt", math.inf))
    if bounds and type(value) is float:
        descriptor.floating_point_range = [FloatingPointRange(from_value=float(low), to_value=float(high))]
    elif bounds and type(value) is int:
        low, high = max(low + ("gt" in bounds), -(2**63)), min(high - ("lt" in bounds), 2**63 - 1)
        descriptor.integer_range = [IntegerRange(from_value=int(low), to_value=int(high))]
    return descriptor
