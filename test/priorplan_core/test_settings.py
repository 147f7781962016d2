from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import Field, model_validator

from priorplan_core.errors import InputError
from priorplan_core.settings import Settings


class Limits(Settings):
    speed: float = Field(1.0, gt=0)
    tries: int = 3


class Boat(Settings):
    length: float
    beam: float = 1.0
    limits: Limits = Limits(tries=7)
    stages: tuple[Limits, ...] = ()

    @model_validator(mode="after")
    def _is_slender(self):
        if self.beam > self.length:
            raise ValueError("beam must not exceed length")
        return self


def test_overrides_beat_the_file_which_beats_the_defaults(saved):
    boat = Boat.load(saved("length: 4\nbeam: 2\nlimits:\n  speed: 5e-1"), length=6, beam=None)
    assert boat.model_dump() == {"length": 6, "beam": 2, "limits": {"speed": 0.5, "tries": 7}, "stages": ()}


def test_an_empty_file_or_section_gives_the_defaults(saved):
    assert Limits.load(saved("# speed: 2")).speed == 1
    assert Boat.load(saved("length: 4\nlimits:\n  # speed: 2")).limits.tries == 7


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("lenght: 4", "unknown setting 'lenght' (did you mean 'length'?); valid: length, beam, limits"),
        ("length: 4\nstages: [{}, {sped: 1}]", "stages[1]: unknown setting 'sped' (did you mean 'speed'?)"),
        ("length: 4\nlimits: {speed: -1}", "limits.speed: input should be greater than 0, got -1"),
        ("length: .nan", "length: input should be a finite number, got nan"),
        ("length: yes", "length: expected a number, got True"),
        ("length: 4,5", "length: input should be a valid number"),
        ("length: 0.5", "beam must not exceed length"),
        ("", "length: is missing"),
        ("length 4", "expected `name: value` lines, got 'length 4'"),
    ],
)
def test_a_refusal_names_the_file_the_setting_and_the_value(saved, text, message):
    path = saved(text)
    with pytest.raises(InputError) as caught:
        Boat.load(path)
    assert str(caught.value).startswith(f"{path}: {message}")


def test_a_copy_is_validated_too():
    with pytest.raises(InputError, match="beam must not exceed length"):
        Boat(length=2).replace(beam=3)


NAMES = st.sampled_from(["length", "beam", "limits", "stages", "speed", "other", 1, None])


@given(
    st.recursive(
        st.none() | st.booleans() | st.floats() | st.text(max_size=3),
        lambda inner: st.lists(inner) | st.dictionaries(NAMES, inner),
        max_leaves=8,
    )
)
def test_any_data_is_valid_or_refused(values):
    with suppress(InputError):
        assert Boat.parse(values).limits.speed > 0
