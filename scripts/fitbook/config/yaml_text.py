"""Read YAML with every scalar kept as typed. The schema, not YAML, decides what is a number."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from fitbook import limits
from fitbook.encoding import encoding_of
from fitbook.errors import ConfigError, DataError
from fitbook.words import quote

Location = tuple[str | int, ...]
_TOO_LARGE = f"is over {limits.CONFIG_BYTES // 10**6} MB with its aliases expanded, which is the limit for a config."


def _line(event: Any) -> int:
    return event.start_mark.line + 1


def _is_set_number(event: Any, where: Location) -> bool:
    """In a pick alone, quotes matter: 2 is the second set, and "2" a title."""
    is_pick = len(where) > 1 and where[-2] in ("plate", "layout") and isinstance(where[-1], str)
    is_whole = not event.style and event.value.isascii() and event.value.isdecimal() and len(event.value) < 10
    return is_pick and is_whole and where[-1] not in ("path", "sheet")


class _Builder:
    def __init__(self, events: Iterator[Any], name: str) -> None:
        self.events = events
        self.name = name
        self.lines: dict[Location, int] = {}
        self.anchors: dict[str, tuple[Any, int]] = {}
        self.size = 0

    def error(self, event: Any, problem: str) -> ConfigError:
        return ConfigError(f"{self.name}, line {_line(event)}: {problem}")

    def value(self, event: Any, where: Location) -> Any:
        self.lines.setdefault(where, _line(event))
        if len(where) > limits.NESTING_DEPTH:
            raise self.error(event, f"this is nested more than {limits.NESTING_DEPTH} levels deep.")
        before = self.size
        value: Any
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise self.error(
                    event, f"the alias *{event.anchor} is not defined above. Quote a glob that starts with *."
                )
            value, size = self.anchors[str(event.anchor)]
        elif getattr(event, "tag", None) not in (None, "tag:yaml.org,2002:str"):
            raise self.error(event, "YAML reads a leading ! as a tag. Put the value in quotes.")
        elif isinstance(event, yaml.ScalarEvent):
            # In a list, null is more likely a level's name than an empty value.
            empty = ("",) if where and isinstance(where[-1], int) and "bounds" not in where else ("", "null", "~")
            value, size = None if not event.style and event.value in empty else event.value, len(event.value) + 1
            if _is_set_number(event, where):
                value = int(event.value)
        elif isinstance(event, yaml.SequenceStartEvent):
            value, size = (
                [self.value(item, (*where, i)) for i, item in enumerate(self.until(yaml.SequenceEndEvent))],
                2,
            )
        else:
            value, size = self.mapping(where), 2
        self.size += size
        if self.size > limits.CONFIG_BYTES:
            raise ConfigError(f"{self.name} {_TOO_LARGE}")
        if event.anchor and not isinstance(event, yaml.AliasEvent):
            self.anchors[event.anchor] = (value, self.size - before)
        return value

    def until(self, end: type) -> Iterator[Any]:
        while not isinstance(event := next(self.events), end):
            yield event

    def mapping(self, where: Location) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for event in self.until(yaml.MappingEndEvent):
            if type(event) is not yaml.ScalarEvent:
                raise self.error(event, "a key must be plain text.")
            key = event.value.strip()
            if key in found:
                raise self.error(
                    event, f"the key {quote(key)} is repeated; it is first on line {self.lines[*where, key]}."
                )
            self.size += len(key) + 1
            self.lines[*where, key] = _line(event)
            found[key] = self.value(next(self.events), (*where, key))
        inherited = found.pop("<<", [])
        for parent in inherited if isinstance(inherited, list) else [inherited]:
            if not isinstance(parent, dict):
                raise ConfigError(f"{self.name}, line {self.lines[*where, '<<']}: << takes a mapping.")
            found = parent | found
        return found


def read_yaml(path: Path) -> tuple[Any, dict[Location, int]]:
    """The document, and the line of each key in it."""
    try:
        with path.open("rb") as file:
            data = file.read(limits.CONFIG_BYTES + 1)
        if len(data) > limits.CONFIG_BYTES:
            raise ConfigError(f"{path} {_TOO_LARGE}")
        text = data.decode(encoding_of(data, str(path))).replace("\u00a0", " ")
        events = yaml.parse(text, Loader=yaml.CBaseLoader)
        builder = _Builder(events, str(path))
        documents = [builder.value(next(events), ()) for e in events if isinstance(e, yaml.DocumentStartEvent)]
    except OSError as error:
        raise ConfigError(f"Cannot read the config {path}: {error.strerror}. `fitbook init` writes one.") from None
    except DataError as error:
        raise ConfigError(str(error)) from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise ConfigError(
            f"{path}, line {line}: this is not valid YAML ({error.problem}). Indent with spaces, not tabs, and put "
            "quotes around a value that starts with a symbol or holds a colon or a brace."
        ) from None
    except yaml.YAMLError as error:
        raise ConfigError(f"{path} is not valid YAML: {str(error).splitlines()[0]}") from None
    documents = [document for document in documents if document is not None]
    if len(documents) != 1:
        raise ConfigError(f"{path} {'holds several YAML documents' if documents else 'is empty'}.")
    return documents[0], builder.lines
