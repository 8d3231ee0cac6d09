"""Parses YAML and JSON, and finds the line on which each item of a list begins."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from serve_app.settings.model import SECRET_NAMES, SettingsError

MAX_FILE_BYTES = 1_000_000
_QUOTED_VALUE = re.compile(r"""\b(alias|anchor|handle|tag) ['"].*""")
"""PyYAML quotes a value that begins with *, & or !, and that value may be a key."""
_TEXT, _NULL, _MERGE = (f"tag:yaml.org,2002:{name}" for name in ("str", "null", "merge"))
_SPACE, _BETWEEN_MEMBERS = re.compile(r"[\s\ufeff]*"), re.compile(r"[\s,:]*")

Document = tuple[Any, list[int]]
"""A list or a mapping, and the line of each of its items."""


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        pairs = [(key, value) for key, value in node.value if isinstance(key, yaml.ScalarNode)]
        _reject_repeats(key.value for key, _ in pairs)
        for key, value in pairs:
            _keep_as_written(key)
            if key.value.rpartition(".")[2] in SECRET_NAMES:
                for secret in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                    _keep_as_written(secret)
        return super().construct_mapping(node, deep)


class _TextLoader(_Loader):
    """Every value is text, even `null`."""

    yaml_implicit_resolvers = {}  # noqa: RUF012


class _TextOrNullLoader(_Loader):
    yaml_implicit_resolvers = {  # noqa: RUF012
        first: [(tag, pattern) for tag, pattern in resolvers if tag in (_NULL, _MERGE)]
        for first, resolvers in _Loader.yaml_implicit_resolvers.items()
    }


def read_yaml(path: Path, *, as_text: bool = False) -> Any:
    documents = _yaml_documents(path, _TextLoader if as_text else _Loader)
    if documents[1:]:
        raise SettingsError(f"{path} has several YAML documents. Remove the `---` between them.")
    return documents[0][0] if documents else None


def yaml_documents(path: Path, *, null_is_text: bool) -> list[Document]:
    """Values stay as they are written, or the word "no" would be false, and 007 seven."""
    return _yaml_documents(path, _TextLoader if null_is_text else _TextOrNullLoader)


def _yaml_documents(path: Path, loader_class: type[_Loader]) -> list[Document]:
    documents = []
    with _yaml_errors(path), path.open("rb") as stream:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise SettingsError(f"{path} is over {MAX_FILE_BYTES:,} bytes.")
        loader = loader_class(stream)
        while loader.check_node() and (node := loader.get_node()):
            if (value := loader.construct_document(node)) not in (None, ""):
                members = [] if isinstance(node, yaml.ScalarNode) else node.value
                firsts = (one[0] if isinstance(one, tuple) else one for one in members)
                documents.append((value, [first.start_mark.line + 1 for first in firsts]))
    return documents


@contextmanager
def _yaml_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SettingsError(f"Cannot read {path}: {error.strerror}.") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        problem = " ".join(_QUOTED_VALUE.sub(r"\1", str(error)).split())
        if "'\\t' that cannot start" in problem:
            problem += ". Indent with spaces, not tabs."
        raise SettingsError(f"{path} is not valid YAML: {problem}") from None


def _keep_as_written(node: yaml.Node) -> None:
    """Otherwise a key or a name such as 0123 would become the number 83."""
    if isinstance(node, yaml.ScalarNode) and re.search(":(int|float|bool|timestamp)$", node.tag):
        node.tag = _TEXT


def json_document(content: str, path: Path, *, is_lines: bool) -> Document:
    """Several values in a row are a list, as is one object if the file `is_lines`."""
    decoder = json.JSONDecoder(
        object_pairs_hook=_object,
        parse_float=float if is_lines else str,
        parse_constant=_reject_constant,
    )
    try:
        found = list(_values(decoder, content, 0, _SPACE))
    except json.JSONDecodeError as error:
        why = f"{error.msg.removesuffix(' at')} at column {error.colno}"
        raise SettingsError(f"{path}, line {error.lineno} is not JSON: {why}.") from None
    document = [value for _, value in found]
    if len(found) == 1 and isinstance(document[0], list if is_lines else list | dict):
        ((start, document),) = found
        inside = content.rstrip()[:-1]
        found = list(_values(decoder, inside, start + 1, _BETWEEN_MEMBERS))
        found = found[::2] if isinstance(document, dict) else found
    lines, line, previous = [], 1, 0
    for start, _ in found:
        lines.append(line := line + content.count("\n", previous, start))
        previous = start
    return document, lines


def _values(
    decoder: json.JSONDecoder, content: str, position: int, gap: re.Pattern[str]
) -> Iterator[tuple[int, Any]]:
    while (skipped := gap.match(content, position)) and (start := skipped.end()) < len(content):
        try:
            value, position = decoder.raw_decode(content, start)
        except json.JSONDecodeError as error:
            # A comma or a bracket is missing from the line before the one where that shows.
            is_missing = "delimiter" in error.msg or error.pos == len(content)
            place = len(content[: error.pos].rstrip()) if is_missing else error.pos
            raise json.JSONDecodeError(error.msg, content, place) from None
        except (ValueError, RecursionError) as error:
            raise json.JSONDecodeError(f"{error}, in the value", content, start) from None
        yield start, value


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    _reject_repeats(key for key, _ in pairs)
    return dict(pairs)


def _reject_constant(name: str) -> None:
    raise ValueError(f"it has {name}")


def _reject_repeats(keys: Iterable[str]) -> None:
    """The parsers would silently keep only a repeated key's last value."""
    for key, count in Counter(keys).items():
        if count > 1:
            raise ValueError(f"it has {key!r} twice")
