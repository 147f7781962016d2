"""Reading users' files within stated limits, and writing ours whole or not at all."""

import json
import re
import secrets
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ParseError, TreeBuilder

import yaml
from defusedxml import DefusedXmlException, ElementTree

from priorplan_core import yaml_values
from priorplan_core.errors import InputError, located, shown
from priorplan_core.yaml_values import MAX_NESTING

type FilePath = str | PathLike[str]

MAX_FILE_BYTES = 64 * 2**20
MAX_LINES = 1_000_100  # of a table: a million rows, and what stands above them
MAX_LINE_LENGTH = 1_000_000
MAX_JSON_VALUES = 5_000_000
MAX_XML_TAGS = 2_000_000
MAX_NAMESPACE_LENGTH = 256  # the parser puts it before every name

_JSON_TEXT = re.compile(r'"(?:[^"\\]++|\\.)*+"')
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))
_TOO_DEEP = f"nested deeper than the limit of {MAX_NESTING} levels"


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
        raise InputError(
            "not UTF-8 text; save or export it as plain text in UTF-8", path, f"line {line}"
        ) from None


def read_lines(path: FilePath) -> list[str]:
    """Return the lines of a table in a UTF-8 file, whatever their endings."""
    text = read_text(path).replace("\r\n", "\n").replace("\r", "\n")
    if text.count("\n") > MAX_LINES:
        raise InputError(f"more than the limit of {MAX_LINES:,} lines", path)
    lines = text.split("\n")
    if len(longest := max(lines, key=len)) > MAX_LINE_LENGTH:
        place = f"line {lines.index(longest) + 1}"
        raise InputError(f"longer than the limit of {MAX_LINE_LENGTH:,} characters", path, place)
    return lines


def read_json(path: FilePath) -> Any:
    """Return the value in a JSON file."""
    text = read_text(path)
    if sum(map(text.count, ",[{")) > MAX_JSON_VALUES:
        raise InputError(f"more than the limit of {MAX_JSON_VALUES:,} values", path)
    try:
        value = json.loads(text, object_pairs_hook=_json_object)
    except json.JSONDecodeError as error:
        found = shown(text[error.pos : error.pos + 20]) if text[error.pos :] else "the end of the file"
        raise InputError(
            f"not valid JSON: {error.msg}; found {found}", path, f"line {error.lineno}"
        ) from None
    except InputError as error:
        raise InputError(error.problem, path) from None
    except ValueError:
        raise InputError("holds a number with too many digits", path) from None
    except RecursionError:
        raise InputError(_TOO_DEEP, path) from None
    brackets = _JSON_TEXT.sub("", text).encode().translate(bytes.maketrans(b"{}", b"[]"), _NOT_BRACKETS)
    for _ in range(MAX_NESTING):
        brackets = brackets.replace(b"[]", b"")  # the innermost level
    if brackets:
        raise InputError(_TOO_DEEP, path)
    return value


def _json_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    values = dict(pairs)
    if len(values) < len(pairs):
        ((name, _),) = Counter(name for name, _ in pairs).most_common(1)
        raise InputError(f"{shown(name)} is given twice in one object")
    return values


def read_xml(path: FilePath) -> Element:
    """Return the root of an XML file. Entity declarations are refused."""
    return parse_xml(read_bytes(path), path)


def parse_xml(content: str | bytes, source: FilePath) -> Element:
    """Return the root of an XML document that came from `source`."""

    def refuse_defaults(*_: object) -> None:  # each element would get a copy, as of an entity
        raise DefusedXmlException

    def check_namespace(_: str | None, name: str | None) -> None:
        if len(name or "") > MAX_NAMESPACE_LENGTH:
            raise ParseError(f"a namespace is longer than the limit of {MAX_NAMESPACE_LENGTH} characters")

    if (content.count("<") if isinstance(content, str) else content.count(b"<")) > MAX_XML_TAGS:
        raise InputError(f"more than the limit of {MAX_XML_TAGS:,} XML tags", source)
    parser = ElementTree.XMLParser(target=TreeBuilder())
    parser.parser.AttlistDeclHandler = refuse_defaults
    parser.parser.StartNamespaceDeclHandler = check_namespace
    try:
        parser.feed(content.lstrip())
        root: Element = parser.close()
    except DefusedXmlException:
        raise InputError("XML entity declarations and attribute lists are not accepted", source) from None
    except (ParseError, LookupError, ValueError) as error:
        raise InputError(f"not valid XML: {error}", source) from None
    level = [root]
    for _ in range(MAX_NESTING):
        level = [child for element in level for child in element]
    if level:
        raise InputError(_TOO_DEEP, source)
    return root


def read_yaml(path: FilePath) -> Any:
    """Return the value in a YAML file; None if it is empty."""
    return parse_yaml(read_text(path), path)


def parse_yaml(text: str, source: FilePath) -> Any:
    """Return the value in YAML text that came from `source`; None if it is empty."""
    try:
        with located(source):
            # `ros2 topic echo` ends its output with a document separator.
            documents = [document for document in yaml_values.documents(text) if document is not None]
    except yaml.MarkedYAMLError as error:
        index = error.problem_mark.line if error.problem_mark else 0
        line = "".join(text.split("\n", index + 1)[index : index + 1]).lstrip(" ")
        problem = "indent with spaces, not tabs" if line.startswith("\t") else error.problem
        if "\N{NO-BREAK SPACE}" in text:
            problem = f"{problem}; the text has no-break spaces, which YAML does not take for spaces"
        raise InputError(f"not valid YAML: {problem}", source, f"line {index + 1}") from None
    except (yaml.YAMLError, UnicodeError) as error:
        raise InputError(f"not valid YAML: {' '.join(str(error).split())}", source) from None
    if len(documents) > 1:
        raise InputError(f"holds {len(documents)} YAML documents; give one", source)
    return documents[0] if documents else None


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
