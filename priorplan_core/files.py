"""Reading users' files within stated limits, and writing ours whole or not at all."""

import json
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias
from xml.etree.ElementTree import Element, ParseError

import yaml
from defusedxml import DefusedXmlException, ElementTree

from priorplan_core.errors import InputError, shown

FilePath: TypeAlias = str | PathLike[str]

MAX_FILE_BYTES = 64 * 2**20
MAX_NESTING = 64
MAX_YAML_VALUES = 2_000_000  # with aliases expanded


def read_bytes(path: FilePath, limit: int = MAX_FILE_BYTES) -> bytes:
    """Return a file's content, which may be at most `limit` bytes."""
    try:
        with Path(path).open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}", path) from None
    except ValueError:
        raise InputError(f"{shown(str(path))} is not a file name") from None
    if len(content) > limit:
        raise InputError(f"larger than the limit of {limit / 2**20:g} MB", path)
    return content


def read_text(path: FilePath) -> str:
    """Return the text of a UTF-8 file, with or without a byte-order mark."""
    content = read_bytes(path)
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError("not UTF-8 text; save it as UTF-8", path, f"line {line}") from None


def read_json(path: FilePath) -> Any:
    """Return the value in a JSON file."""
    text = read_text(path)
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"not valid JSON: {error.msg}", path, f"line {error.lineno}") from None
    except ValueError:
        raise InputError("holds a number with too many digits", path) from None
    except RecursionError:
        raise InputError("nested too deeply", path) from None


def read_xml(path: FilePath) -> Element:
    """Return the root of an XML file. Entity declarations are refused."""
    return parse_xml(read_bytes(path), path)


def parse_xml(content: str | bytes, source: FilePath) -> Element:
    """Return the root of an XML document that came from `source`."""
    try:
        root: Element = ElementTree.fromstring(content.lstrip())
    except DefusedXmlException:
        raise InputError("XML entity declarations are not accepted", source) from None
    except (ParseError, LookupError, ValueError) as error:
        raise InputError(f"not valid XML: {error}", source) from None
    return root


class _Loader(yaml.CSafeLoader):
    """Reads 1e-3 as a number and a date as text, as YAML 1.2 does, and refuses a key given twice."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._flattened: set[yaml.Node] = set()

    def flatten_mapping(self, node: yaml.MappingNode) -> None:
        if node in self._flattened:  # it now holds the keys that it merged and overrides, too
            return
        self._flattened.add(node)
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value != "<<":
                if key.value in seen:
                    problem = f"{shown(key.value)} is given twice"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
        super().flatten_mapping(node)


_Loader.add_constructor("tag:yaml.org,2002:timestamp", _Loader.yaml_constructors["tag:yaml.org,2002:str"])
_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float",
    re.compile(r"^[-+]?(?:(?:\d+\.?\d*|\.\d+)[eE][-+]?\d+|\.\d+)$"),
    list("-+.0123456789"),
)


def read_yaml(path: FilePath) -> Any:
    """Return the value in a YAML file; None if it is empty."""
    text = read_text(path)
    try:
        _check_yaml_size(text, path)
        # `ros2 topic echo` ends its output with a document separator.
        documents = [document for document in yaml.load_all(text, _Loader) if document is not None]
    except yaml.MarkedYAMLError as error:
        index = error.problem_mark.line if error.problem_mark else 0
        has_tab = "".join(text.splitlines()[index : index + 1]).lstrip(" ").startswith("\t")
        problem = "indent with spaces, not tabs" if has_tab else error.problem
        raise InputError(f"not valid YAML: {problem}", path, f"line {index + 1}") from None
    except InputError:
        raise
    except (yaml.YAMLError, ValueError, LookupError) as error:  # the last two: a value that belies its tag
        raise InputError(f"not valid YAML: {error}", path) from None
    if len(documents) > 1:
        raise InputError(f"holds {len(documents)} YAML documents; give one", path)
    return documents[0] if documents else None


def _check_yaml_size(text: str, path: FilePath) -> None:
    values = 0
    open_collections: list[tuple[str | None, int]] = []  # anchor, and the count of values before it
    anchored: dict[str | None, int] = {}
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.ScalarEvent):
            anchored[event.anchor] = 1 + len(event.value) // 100  # long text weighs more
            values += anchored[event.anchor]
        elif isinstance(event, yaml.CollectionStartEvent):
            open_collections.append((event.anchor, values))
            anchored[event.anchor] = MAX_YAML_VALUES  # an alias inside its own anchor never ends
            values += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = open_collections.pop()
            anchored[anchor] = values - before
        elif isinstance(event, yaml.AliasEvent):
            values += anchored.get(event.anchor, 1)
        if len(open_collections) > MAX_NESTING:
            raise InputError(f"nested deeper than the limit of {MAX_NESTING} levels", path)
        if values > MAX_YAML_VALUES:
            raise InputError(f"more than the limit of {MAX_YAML_VALUES:,} values, aliases expanded", path)


def require_version(version: int, newest: int, path: FilePath) -> None:
    """Refuse one of our own files if a later release wrote it."""
    if version > newest:
        raise InputError(f"has format version {version}, and this release reads up to {newest}", path)


@contextmanager
def written_whole(path: FilePath) -> Iterator[Path]:
    """Yield a temporary path, with the same suffix, that replaces `path` if the block succeeds."""
    target = Path(path).resolve()
    temporary = target.parent / f".partial-{secrets.token_hex(4)}{Path(path).suffix}"
    try:
        if target.exists() and not target.is_file():
            raise InputError("cannot write it: not a plain file", path)
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield temporary
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write it: {error.strerror or error}", path) from None


def write_text(path: FilePath, text: str) -> None:
    """Write a UTF-8 file whole or not at all."""
    with written_whole(path) as temporary:
        temporary.write_text(text, "utf-8")
