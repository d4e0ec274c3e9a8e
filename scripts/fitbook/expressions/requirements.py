"""The notation of acceptance rules: a condition, in which conf_low(NAME) and conf_high(NAME) are names too."""

import re

from fitbook.expressions.formula import check_value
from fitbook.expressions.nodes import PLAIN_NAME, Node
from fitbook.expressions.parser import parse

_LIMIT = re.compile(rf"\b(conf_low|conf_high)\(\s*(?:`([^`]*)`|({PLAIN_NAME}))\s*\)")
_LIMIT_NAME = re.compile(r"(conf_low|conf_high)\((.*)\)")


def parse_rule(text: str) -> Node:
    return check_value(parse(_LIMIT.sub(lambda match: f"`{match[1]}({match[2] or match[3]})`", text)))


def split_name(name: str) -> tuple[str, str]:
    """What a name in a rule refers to, and which of its numbers: estimate, conf_low or conf_high."""
    match = _LIMIT_NAME.fullmatch(name)
    return (match[2], match[1]) if match else (name, "estimate")
