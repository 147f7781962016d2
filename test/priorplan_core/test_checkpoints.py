import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from priorplan_core import checkpoints
from priorplan_core.checkpoints import load_checkpoint, save_checkpoint
from priorplan_core.errors import InputError

RECIPE = {"seed": 1, "layers": (8, 8)}


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    path = tmp_path_factory.mktemp("checkpoint") / "state.npz"
    save_checkpoint(path, RECIPE, {"samples": np.arange(4.0), "step": np.int64(3)})
    return path


def new_training(seed):
    torch.manual_seed(seed)
    network = torch.nn.Linear(3, 1)
    return network, torch.optim.Adam(network.parameters(), 0.1), np.random.default_rng(seed)


def train(network, optimizer, random):
    for _ in range(3):
        optimizer.zero_grad()
        network(torch.from_numpy(random.random((4, 3), np.float32))).square().sum().backward()
        optimizer.step()
    return network.weight.tolist()


def test_resumed_training_matches_unbroken_training(tmp_path):
    network, optimizer, random = new_training(0)
    train(network, optimizer, random)
    parts = [network.state_dict(), optimizer.state_dict(), random.bit_generator.state]
    save_checkpoint(tmp_path / "state.npz", RECIPE, {"parts": parts})
    unbroken = train(network, optimizer, random)

    network, optimizer, random = new_training(1)
    weights, moments, random.bit_generator.state = load_checkpoint(tmp_path / "state.npz", RECIPE)["parts"]
    network.load_state_dict(weights)
    optimizer.load_state_dict(moments)
    assert train(network, optimizer, random) == unbroken


def test_no_file_is_no_state(tmp_path):
    assert load_checkpoint(tmp_path / "state.npz", RECIPE) is None


def test_another_recipe_is_refused_but_a_new_setting_is_not(checkpoint):
    assert load_checkpoint(checkpoint, RECIPE | {"added": 1})["step"] == 3
    with pytest.raises(InputError, match="made with another seed"):
        load_checkpoint(checkpoint, RECIPE | {"seed": 2})


def test_a_later_format_is_refused(checkpoint, monkeypatch):
    monkeypatch.setattr(checkpoints, "FORMAT_VERSION", 0)
    with pytest.raises(InputError, match="format version 1, and this release reads up to 0"):
        load_checkpoint(checkpoint, RECIPE)


def test_nothing_is_pickled_or_unpickled(checkpoint, tmp_path):
    objects = np.array([{}, None])
    with pytest.raises(TypeError, match="pickled"):
        save_checkpoint(tmp_path / "state.npz", RECIPE, {"samples": objects})
    with np.load(checkpoint) as arrays:
        np.savez(tmp_path / "state.npz", index=arrays["index"], array0=objects)
    with pytest.raises(InputError, match="not a priorplan checkpoint"):
        load_checkpoint(tmp_path / "state.npz", RECIPE)


@given(where=st.integers(0, 10_000), flip=st.integers(1, 255), cut=st.booleans())
def test_damage_never_gives_other_data(checkpoint, saved, where, flip, cut):
    content = bytearray(checkpoint.read_bytes())
    where %= len(content)
    content[where] ^= flip
    try:
        state = load_checkpoint(saved(content[:where] if cut else content), RECIPE)
    except InputError:
        return
    np.testing.assert_equal(state, {"samples": [0, 1, 2, 3], "step": 3})
