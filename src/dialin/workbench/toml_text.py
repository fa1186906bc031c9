"""A study file's keys as TOML, laid out as a person would write them."""

import json
import re
from collections.abc import Mapping
from typing import Any

_SECTIONS = ("space", "page", "table")


def toml_text(keys: Mapping[str, Any], comment: str) -> str:
    def lines(pairs: Mapping[str, Any]) -> list[str]:
        return [f"{_key(name)} = {_value(value)}" for name, value in pairs.items()]

    top = {name: value for name, value in keys.items() if name not in _SECTIONS}
    blocks = [[f"# {' '.join(re.sub(r'[^ -~¡-퟿]', ' ', comment).split())}", *lines(top)]]
    blocks += [[f"[{name}]", *lines(keys[name])] for name in _SECTIONS if keys.get(name)]
    return "\n\n".join(map("\n".join, blocks)) + "\n"


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _value(name)


def _value(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{ " + ", ".join(f"{_key(name)} = {_value(each)}" for name, each in value.items()) + " }"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_value, value))}]"
    # JSON's strings, numbers and booleans are TOML's too, but for this one character.
    return json.dumps(value, ensure_ascii=False, allow_nan=False).replace("\x7f", "\\u007f")
