"""Data sets and training state on disk: versioned, written whole, and never pickled."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from priorplan_core.errors import InputError
from priorplan_core.files import FilePath, require_version, written_whole

FORMAT_VERSION = 1


def save_checkpoint(path: FilePath, recipe: Mapping[str, Any], state: Mapping[str, Any]) -> None:
    """Write `state` to an .npz file, with the `recipe` (plain settings, seed included) that made it.

    The state is nested dictionaries and lists of arrays, tensors and plain values, so a torch `state_dict`
    and a NumPy generator's state both fit.
    """
    arrays: dict[str, Any] = {}

    def pack(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {"items": [[key, pack(item)] for key, item in value.items()]}
        if isinstance(value, list | tuple):
            return [pack(item) for item in value]
        if isinstance(value, np.generic):
            return value.item()
        if not hasattr(value, "shape"):
            return value
        name, is_tensor = f"array{len(arrays)}", hasattr(value, "detach")
        arrays[name] = value.detach().cpu().numpy() if is_tensor else value
        if arrays[name].dtype.hasobject:
            raise TypeError("an array of objects would be pickled")
        return {"tensor" if is_tensor else "array": name}

    index = json.dumps({"format_version": FORMAT_VERSION, "recipe": recipe, "state": pack(state)})
    with written_whole(path) as temporary, temporary.open("wb") as file:
        np.savez(file, index=np.frombuffer(index.encode(), np.uint8), **arrays)


def load_checkpoint(path: FilePath, recipe: Mapping[str, Any]) -> dict[str, Any] | None:
    """Return the state saved at `path`, or None if there is none. One from another recipe is refused."""
    if not Path(path).exists():
        return None
    try:
        with Path(path).open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            index = json.loads(arrays["index"].tobytes())
            _check(index, json.loads(json.dumps(recipe)), path)
            state: dict[str, Any] = _unpack(index["state"], arrays)
    except (InputError, ImportError):
        raise
    except Exception:  # damage shows as almost any error of zipfile, NumPy or json
        raise InputError("damaged, or not a priorplan checkpoint", path) from None
    return state


def _check(index: dict[str, Any], recipe: dict[str, Any], path: FilePath) -> None:
    require_version(index["format_version"], FORMAT_VERSION, path)
    # A setting that a later release adds is not in the file, and does not stop it from opening.
    changed = [name for name, value in index["recipe"].items() if recipe.get(name, value) != value]
    if changed:
        raise InputError(f"was made with another {', '.join(changed)}; train into a new folder", path)


def _unpack(value: Any, arrays: Mapping[str, Any]) -> Any:
    if isinstance(value, list):
        return [_unpack(item, arrays) for item in value]
    if not isinstance(value, dict):
        return value
    if "items" in value:
        return {key: _unpack(item, arrays) for key, item in value["items"]}
    if "array" in value:
        return arrays[value["array"]]
    import torch

    return torch.from_numpy(arrays[value["tensor"]])
