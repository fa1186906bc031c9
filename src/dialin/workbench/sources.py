"""The parameters of a module or a fragment shader, read from its text."""

import json
import re
from dataclasses import replace
from typing import Any

from dialin.errors import Invalid, table
from dialin.workbench.guessing import NUMBER, Tunable, colour, number

_UNIFORM = re.compile(
    r"\buniform[ \t]+(?:(?:low|medium|high)p[ \t]+)?(float|int|bool|vec[234])[ \t]+"
    r"([^;\n]{1,300});(?=[ \t]*(//.{0,300})?)"
)
# The page sets these itself; see shader.js.
_BUILT_IN = re.compile(r"(u_?|i)?(time|resolution|mouse)", re.IGNORECASE)
_TOKEN = re.compile(
    r"""\s+|//[^\n]*|/\*.*?\*/|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|-?[\d.]+(?:e[+-]?\d+)?|[\w$]+|.""",
    re.DOTALL,
)


def uniforms(shader: str) -> list[Tunable]:
    """Floats, whole numbers, switches, colours and vectors. A comment may give a range: `// 0 to 2 = 0.5`."""
    found: list[Tunable] = []
    code = re.sub(r"(?m)^[ \t]*//.*|/\*(?s:.*?)(\*/|\Z)", "", shader)
    for kind, names, comment in _UNIFORM.findall(code)[:1000]:
        for name, given in re.findall(r"\b(\w+) *(?:= *((?:[^,(]|\([^)]*\))+))?(?:,|$)", names.strip()):
            if _BUILT_IN.fullmatch(name) or "[" in names:
                continue
            values = [float(each) for each in re.findall(NUMBER, re.sub(r"vec\d", "", given))]
            if kind == "bool":
                found.append(Tunable(name, {"values": [False, True]}, "true" in given + comment))
            elif kind in ("float", "int"):
                found.append(number(name, values[0] if values else None, "", comment, kind == "int"))
            elif kind != "vec2" and re.search("colou?r|tint|rgb|#[0-9a-f]{6}", name + comment, re.IGNORECASE):
                if written := re.search("#([0-9a-fA-F]{6})", comment):
                    values = [part / 255 for part in bytes.fromhex(written[1])]
                found += colour(name, (values[0], values[1], values[2]) if len(values) >= 3 else None)
            else:
                starts: list[Any] = [*values * 4, *[None] * 4]
                axes = "xyzw"[: int(kind[-1])]
                found += [
                    replace(number(f"{name}-{a}", v, "", comment), group=name) for a, v in zip(axes, starts)
                ]
    return found


def exported_parameters(module: str) -> list[Tunable]:
    """From `export const parameters = { … }`, with the keys of a study file's [space] and `value` for now."""
    from dialin.space import Space

    if not (start := re.search(r"\bexport\s+(?:const|let|var)\s+(?:parameters|params)\s*=\s*(?=\{)", module)):
        return []
    found = []
    for name, written in _literal(module, start.end()).items():
        if type(written) in (int, float):
            found.append(number(name, written))
            continue
        if isinstance(written, bool):
            written = {"values": [False, True], "value": written}
        elif isinstance(written, list):
            is_range = len(written) == 2 and all(type(each) in (int, float) for each in written)
            written = dict(zip(["low", "high"], written)) if is_range else {"values": written}
        aliases = {"min": "low", "max": "high", "default": "value", "options": "values"}
        keys = {aliases.get(key, key): each for key, each in table(f"Parameter {name}", written).items()}
        value, _ = keys.pop("value", None), keys.pop("label", None)
        Space({name: {key: each for key, each in keys.items() if key != "when"}})
        middle = keys["values"][0] if "values" in keys else (keys["low"] + keys["high"]) / 2
        found.append(
            Tunable(
                name, keys, (round(middle) if keys.get("integer") else middle) if value is None else value
            )
        )
    return found


def _literal(text: str, start: int) -> dict[str, Any]:
    """A JavaScript object of plain values, respelled as JSON."""
    tokens: list[str] = []
    depth = 0
    try:
        for token in (each[0] for each in _TOKEN.finditer(text, start, start + 100_000)):
            if token.isspace() or token[:2] in ("//", "/*"):
                continue
            if token == ":" and tokens[-1][0] != '"':
                tokens[-1] = json.dumps(tokens[-1])
            elif token in "}]" and tokens[-1] == ",":
                tokens.pop()
            elif token[0] == "'":
                token = (
                    '"'
                    + re.sub(
                        r'\\(.)|"', lambda m: "'" if m[1] == "'" else m[0] if m[1] else '\\"', token[1:-1]
                    )
                    + '"'
                )
            elif re.fullmatch(r"-?(\.\d+|\d+\.)", token):
                token = repr(float(token))
            tokens.append(token)
            if not (depth := depth + (token in "{[") - (token in "}]")):
                break
        literal: dict[str, Any] = json.loads("".join(tokens))
    except (ValueError, RecursionError):
        raise Invalid(
            "The module's parameters must be written out as plain values, since it is read and not run: "
            "export const parameters = { size: { low: 1, high: 9 } }"
        ) from None
    return literal
