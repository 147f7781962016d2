import json
import math
from contextlib import suppress

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from priorplan_core import files
from priorplan_core.errors import InputError
from priorplan_core.files import read_bytes, read_json, read_text, read_xml, read_yaml, written_whole

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text("abc é:#'\n-01."),
    lambda inner: st.lists(inner) | st.dictionaries(st.text("abc"), inner),
    max_leaves=12,
)
FRAGMENTS = st.sampled_from(
    [
        *"{}[]:,-\"'\n\t #|<>/&?=\0",
        *["a", "1", "1e", "0x_", "é", ": ", "&a ", "*a", "<<: ", "---", "2024-13-45", "<a>", "</a>"],
        *(f"!!{tag} " for tag in ("int", "float", "bool", "map", "set", "omap", "binary", "timestamp")),
    ]
)


@pytest.mark.parametrize("reader", [read_text, read_json, read_xml, read_yaml])
@given(content=st.binary() | st.lists(FRAGMENTS, max_size=8).map("".join))
def test_any_content_is_read_or_refused(saved, reader, content):
    with suppress(InputError):
        reader(saved(content))


@given(VALUES, st.booleans())
def test_yaml_and_json_give_back_what_was_written(saved, value, windows):
    for reader, text in (read_yaml, yaml.safe_dump(value)), (read_json, json.dumps(value, indent=1)):
        assert reader(saved("\ufeff" + text.replace("\n", "\r\n") if windows else text)) == value


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("[1e-3, -2E5, 1.5e3, -.5, '1e3']", [0.001, -200000.0, 1500.0, -0.5, "1e3"]),
        ("id: 2024-13-45", {"id": "2024-13-45"}),
        ("a: 1\n---\n", {"a": 1}),
        ("# nothing\n", None),
        ("[010, 1:30, 0x1F, 1_000, Off, ~, -.inf]", ["010", "1:30", 31, 1000, False, None, -math.inf]),
        ("[!!binary AQI=, !!str 1, !!float 1]", [b"\1\2", "1", 1.0]),
        ("[&a {x: 1}, &b {x: 2, y: 2}, {<<: [*a, *b]}]", [{"x": 1}, {"x": 2, "y": 2}, {"x": 1, "y": 2}]),
        ("[[&b {<<: {x: 0}, x: 1}], {<<: *b}]", [[{"x": 1}], {"x": 1}]),
    ],
)
def test_yaml_as_people_write_it(saved, text, value):
    assert read_yaml(saved(text)) == value


LAUGHS = "a0: &a0 [1, 1]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
REFUSED = {
    "twice": (read_yaml, "a: 1\nb: 2\na: 3", "line 3: not valid YAML: 'a' is given twice"),
    "tabs": (read_yaml, "a:\n\tb: 1", "line 2: not valid YAML: indent with spaces"),
    "documents": (read_yaml, "a: 1\n---\na: 2", "2 YAML documents"),
    "code": (read_yaml, "!!python/object/apply:os.getcwd []", "the tag .* is not accepted"),
    "false tag": (read_yaml, "!!bool maybe", "not valid YAML"),
    "deep yaml": (read_yaml, "[" * 65 + "]" * 65, "limit of 64 levels"),
    "endless yaml": (read_yaml, "[" * 100_000, "nest"),
    "aliases": (read_yaml, LAUGHS, "limit of 2,000,000 values"),
    "long aliases": (read_yaml, f"[&a {'x' * 10**6}{', *a' * 1000}]", "limit of 2,000,000 values"),
    "cycle": (read_yaml, "&a [*a]", "names no anchor that ends before it"),
    "json": (read_json, '{\n"a": 1\n"b": 2}', "line 3: not valid JSON"),
    "deep json": (read_json, "[" * 100_000, "limit of 64 levels"),
    "json twice": (read_json, '{"a": 1, "b": 2, "b": 3}', "'b' is given twice"),
    "json comment": (read_json, "// saved by hand\n{}", "line 1: not valid JSON: .* found '// saved"),
    "no-break space": (read_yaml, "a:\xa01\nb: 2", "no-break spaces"),
    "list as key": (read_yaml, "[1]: 2", "cannot be a key"),
    "digits": (read_json, "1" * 5000, "too many digits"),
    "entities": (read_xml, '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', "entity declarations"),
    "xml": (read_xml, "<a>\n<b></a>", "mismatched tag: line 2"),
    "latin-1": (read_text, "a\ncafé".encode("latin-1"), "line 2: not UTF-8"),
    "size": (lambda path: read_bytes(path, 2**19), b"x" * (2**19 + 1), "limit of 0.5 MB"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_refusal_names_the_file_and_the_cause(saved, case):
    reader, content, message = REFUSED[case]
    path = saved(content)
    with pytest.raises(InputError, match=message) as caught:
        reader(path)
    assert str(caught.value).startswith(str(path))


@pytest.mark.parametrize(
    ("name", "message"), [("absent", "No such file"), (".", "Is a directory"), ("a\0", "not a file name")]
)
def test_a_path_that_cannot_be_read(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        read_bytes(tmp_path / name)


def test_nesting_is_read_up_to_its_limit(saved):
    for reader, start, end in (read_json, '["]",', "]"), (read_yaml, "[", "]"), (read_xml, "<a>", "</a>"):
        assert reader(saved(start * 64 + "1" + end * 64)) is not None
        with pytest.raises(InputError, match="limit of 64 levels"):
            reader(saved(start * 65 + "1" + end * 65))


def test_xml_follows_its_declared_encoding(saved):
    content = '\n<?xml version="1.0" encoding="ISO-8859-1"?><a name="café"/>'.encode("latin-1")
    assert read_xml(saved(content)).get("name") == "café"


def test_an_interrupted_write_leaves_the_old_file(tmp_path):
    target = tmp_path / "new folder" / f"{'n' * 250}.json"
    files.write_text(target, "old")

    def write_half():
        with written_whole(target) as temporary:
            temporary.write_text("ne")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert [file.read_text() for file in target.parent.iterdir()] == ["old"]


def test_a_write_goes_through_a_link(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "real")
    files.write_text(tmp_path / "link", "text")
    assert (tmp_path / "real").read_text() == "text"


@pytest.mark.parametrize("name", [".", "file/below"])
def test_a_path_that_cannot_be_written(tmp_path, name):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="cannot write it"):
        files.write_text(tmp_path / name, "text")
