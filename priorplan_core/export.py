"""Torch modules to model files. Only training imports this."""

import warnings
from collections.abc import Mapping, Sequence

import onnx
import torch

from priorplan_core.files import FilePath, written_whole
from priorplan_core.networks import METADATA_KEY, ModelCard

OPSET = 17


def export_network(
    module: torch.nn.Module,
    examples: Mapping[str, torch.Tensor],
    outputs: Sequence[str],
    card: ModelCard,
    path: FilePath,
    batched: Sequence[str] = (),
) -> None:
    """Write `module` as a model file.

    `examples` names its inputs in order. Each input or output in `batched` has a first axis of any size.
    """
    with written_whole(path) as temporary, warnings.catch_warnings():
        # The tracing exporter is deprecated, but unlike its successor it stores no source paths in the file.
        warnings.simplefilter("ignore", DeprecationWarning)
        torch.onnx.export(
            module,  # traced in eval mode, and left in the mode that it had
            tuple(examples.values()),
            str(temporary),
            input_names=list(examples),
            output_names=list(outputs),
            dynamic_axes={name: {0: "batch"} for name in batched},
            opset_version=OPSET,
            dynamo=False,
        )
        model = onnx.load(temporary, "protobuf")
        onnx.helper.set_model_props(model, {METADATA_KEY: card.model_dump_json()})
        onnx.save(model, temporary, "protobuf")
