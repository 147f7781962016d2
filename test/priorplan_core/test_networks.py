import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch

from benchmarks.loopback import private_network
from priorplan_core.errors import InputError
from priorplan_core.export import export_network
from priorplan_core.networks import METADATA_KEY, ModelCard, Network

CARD = ModelCard(system="usv", fits={"length": 2.5}, inputs={}, trained_on={}, command="usv train", seed=3)


class Policy(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layer, self.dropout = torch.nn.Linear(3, 2), torch.nn.Dropout()

    def forward(self, state, scale):
        action = self.dropout(self.layer(state))
        return action * scale, action.sum(1)


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    policy, path = Policy(), tmp_path_factory.mktemp("models") / "policy.onnx"
    examples = {"state": torch.zeros(1, 3), "scale": torch.ones(2)}
    export_network(policy, examples, ["action", "total"], CARD, path, batched=["state", "action", "total"])
    return policy, path


def test_the_file_computes_what_the_weights_say(exported):
    policy, path = exported
    state, scale = np.random.default_rng(0).random((5, 3), np.float32), np.float32([2, -1])
    expected = state @ policy.layer.weight.detach().numpy().T + policy.layer.bias.detach().numpy()
    network = Network(path, "usv")
    action, total = network(state, scale)
    np.testing.assert_allclose(action, expected * scale, atol=1e-6)
    np.testing.assert_allclose(total, expected.sum(1), atol=1e-6)
    assert network.card == CARD


def test_export_leaves_training_on_and_stores_no_source_path(exported):
    policy, path = exported
    assert policy.dropout.training
    assert Path(__file__).name.encode() not in path.read_bytes()


def test_another_system_is_refused(exported):
    with pytest.raises(InputError, match="is a model for usv, not for arm"):
        Network(exported[1], "arm")


@pytest.mark.parametrize(
    ("metadata", "message"),
    [({}, "no priorplan metadata"), ({METADATA_KEY: '{"format_version": 99}'}, "has format version 99")],
)
def test_foreign_and_later_models_are_refused(exported, saved, metadata, message):
    model = onnx.load(exported[1])
    onnx.helper.set_model_props(model, metadata)
    with pytest.raises(InputError, match=message):
        Network(saved(model.SerializeToString()), "usv")


@pytest.mark.parametrize("length", [0, 100])
def test_a_cut_file_is_refused(exported, saved, length):
    with pytest.raises(InputError, match="not an ONNX model"):
        Network(saved(exported[1].read_bytes()[:length]), "usv")


def test_running_a_network_leaves_no_device_id_to_report(tmp_path):
    model = Path(__file__).parents[2] / "usv_dwa/models/learned.onnx"
    code = f"from priorplan_core.networks import Network; Network({str(model)!r}, 'usv')"
    with private_network():
        subprocess.run([sys.executable, "-c", code], env={"HOME": str(tmp_path)}, check=True)
    assert not list(tmp_path.iterdir())
