"""Trained networks: one ONNX file each, with metadata that says what it is and what it fits."""

import os
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from priorplan_core.arrays import Floats32
from priorplan_core.errors import InputError
from priorplan_core.files import FilePath, read_bytes, require_version

# Unless told so before its import, onnxruntime keeps a device id and reports its use over the internet.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
import onnxruntime

FORMAT_VERSION = 1
METADATA_KEY = "priorplan"

System = Literal["wheel-leg", "arm", "usv"]


class ModelCard(BaseModel):
    """A network's metadata. Each system defines the content of `fits`, `inputs` and `trained_on`."""

    model_config = ConfigDict(frozen=True)

    format_version: int = FORMAT_VERSION
    system: System
    fits: dict[str, Any]  # the robot or vessel
    inputs: dict[str, Any]  # the input layout
    trained_on: dict[str, Any]  # the range of the training data
    command: str
    seed: int


class Network:
    """A model file, loaded to run on one thread. Several threads may call it at once."""

    def __init__(self, path: FilePath, system: System) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        content = read_bytes(path)
        try:
            self._session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
        except Exception:  # onnxruntime's errors share no narrower base
            raise InputError("not an ONNX model", path) from None
        self.path = path
        self.card = _card(self._session.get_modelmeta().custom_metadata_map.get(METADATA_KEY, ""), path)
        if self.card.system != system:
            raise InputError(f"is a model for {self.card.system}, not for {system}", path)
        self._inputs = [node.name for node in self._session.get_inputs()]
        self._outputs = [node.name for node in self._session.get_outputs()]

    def __call__(self, *inputs: Floats32) -> list[Floats32]:
        """Return the outputs for the inputs, both in the order they were exported in."""
        outputs: list[Floats32] = self._session.run(
            self._outputs, dict(zip(self._inputs, inputs, strict=True))
        )
        return outputs


class _Version(BaseModel):
    """All that the card of a later release is sure to hold."""

    format_version: int


def _card(text: str, path: FilePath) -> ModelCard:
    try:
        require_version(_Version.model_validate_json(text).format_version, FORMAT_VERSION, path)
        return ModelCard.model_validate_json(text)
    except ValidationError:
        raise InputError("has no priorplan metadata; make models with `train`", path) from None
