"""Classes that describe NumPy records, so that kernels get named, mutable fields behind one pointer."""

from collections.abc import Sequence
from functools import cache
from typing import Annotated, Any, TypeAliasType, cast, get_args, get_origin, get_type_hints

import numpy as np


@cache
def _dtype(layout: type) -> np.dtype[Any]:
    fields: list[Any] = []
    for name, written in get_type_hints(layout, include_extras=True).items():
        hint = written.__value__ if isinstance(written, TypeAliasType) else written
        if get_origin(hint) is Annotated:
            _, element, *shape = get_args(hint)
            fields.append((name, element, tuple(shape)))
        else:
            fields.append((name, hint if hint in (float, int, bool) else _dtype(hint)))
    return np.dtype(fields, align=True)


def new_records[Layout](layout: type[Layout], count: int, **columns: Any) -> Sequence[Layout]:
    """Return an array of records, zero but for the given columns.

    A field of `layout` is a float, int or bool, another such class, or `Annotated[_, dtype, *shape]`.
    """
    records = np.zeros(count, _dtype(cast(type, layout))).view(np.recarray)
    for name, values in columns.items():
        records[name] = values
    return cast(Sequence[Layout], records)


def new_record[Layout](layout: type[Layout], **values: Any) -> Layout:
    """Return one record, zero but for the given values."""
    return new_records(layout, 1, **values)[0]
