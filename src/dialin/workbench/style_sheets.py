"""A style sheet's custom properties, and a page to show it on."""

import colorsys
import re
from collections.abc import Iterator
from functools import lru_cache
from html import escape
from itertools import islice

from dialin.workbench.guessing import NUMBER, Tunable, colour, number

_TOKEN = re.compile(r"""/\*.*?(?:\*/|\Z)|"[^"\n]*"?|'[^'\n]*'?|[{};]|[^{};/"']+|/""", re.DOTALL)
_ROOTS = {":root", "html", ":host"}
_SHOWN = {"h1", "h2", "h3", "h4", "p", "a", "button", "input", "label", "blockquote", "code", "small", "li"}
_WORDS = {"p": "The quick brown fox jumps over the lazy dog, and runs off into the woods."}
_TAGS_BY_CLASS = {
    "button": "btn|button|cta",
    "h2": "title|heading|headline",
    "p": "text|body|copy|description",
}
_TAGS_BY_CLASS |= {"input": "input|field", "a": "link", "span": "badge|tag|chip|pill|label|price"}
MOST_SHOWN = 12


def _statements(css: str) -> Iterator[tuple[tuple[str, ...], str, str, tuple[int, int]]]:
    """Each declaration's enclosing rules, its text, the comment on its line, and where it stands."""
    rules: list[str] = []
    text, start = "", 0
    for token in _TOKEN.finditer(css):
        if token[0] == "{":
            rules.append(" ".join(text[:2000].split()))
        elif token[0] in ";}":
            if text.strip() and len(rules) < 20:
                comment = re.match(r"[ \t]*/\*([^\n]*?)\*/", css[token.end() : token.end() + 400])
                yield tuple(rules), text.strip(), comment[1] if comment else "", (start, token.start())
            if token[0] == "}" and rules:
                rules.pop()
        else:
            text += "" if token[0].startswith("/*") or len(text) > 2000 else token[0]
            continue
        text, start = "", token.end()


@lru_cache(64)
def _is_root(rules: tuple[str, ...]) -> bool:
    return bool(rules) and not _ROOTS.isdisjoint(map(str.strip, rules[-1].split(",")))


def _declared(css: str) -> dict[str, list[tuple[tuple[str, ...], str, str, tuple[int, int]]]]:
    found: dict[str, list[tuple[tuple[str, ...], str, str, tuple[int, int]]]] = {}
    for rules, text, comment, span in _statements(css):
        name, _, value = (part.strip() for part in text.partition(":"))
        if name == "initial-value" and rules and rules[-1].startswith("@property --"):
            name, rules = rules[-1].split()[1], (":root",)
        if re.fullmatch(r"--[\w-]{1,150}", name) and rules and not any(r.startswith("@media") for r in rules):
            found.setdefault(name[2:], []).append((rules, value, comment, span))
    return found


def custom_properties(css: str, only_root: bool = False) -> list[Tunable]:
    """Those that are a number or a colour, by their value on the root or else their first."""
    tunables = []
    for name, places in _declared(css).items():
        rules, value, comment, _ = next((each for each in places if _is_root(each[0])), places[0])
        if only_root and not _is_root(rules):
            continue
        if found := re.fullmatch(rf"({NUMBER})([a-zA-Z%]{{0,5}})", value):
            tunables.append(number(name, float(found[1]), found[2], comment))
        elif rgb := _rgb(value.lower()):
            tunables += colour(name, rgb)
    return list({each.name: each for each in tunables}.values())


def page_properties(html: str) -> list[Tunable]:
    sheets = re.findall(r"<style[^<>]*>([^<]*(?:<(?!/?style)[^<]*)*)", html, re.IGNORECASE)
    return custom_properties("\n".join(sheets), only_root=True)


def _rgb(value: str) -> tuple[float, float, float] | None:
    """Of an opaque colour in hex, rgb() or hsl()."""
    if found := re.fullmatch(r"#([0-9a-f]{6}|[0-9a-f]{3})", value):
        red, green, blue = bytes.fromhex(found[1] if len(found[1]) == 6 else "".join(2 * c for c in found[1]))
        return red / 255, green / 255, blue / 255
    if found := re.fullmatch(rf"rgb\( ?({NUMBER})[, ]+({NUMBER})[, ]+({NUMBER}) ?\)", value):
        return float(found[1]) / 255, float(found[2]) / 255, float(found[3]) / 255
    if found := re.fullmatch(rf"hsl\( ?({NUMBER})(?:deg)?[, ]+({NUMBER})%[, ]+({NUMBER})% ?\)", value):
        return colorsys.hls_to_rgb(float(found[1]) / 360 % 1, float(found[3]) / 100, float(found[2]) / 100)
    return None


def page(css: str, markup: str) -> str:
    """The style sheet on that markup. Parameters arrive on the root, so a rule's own property moves there."""
    moved, pieces, done = [], [], 0
    local = {n: places[0] for n, places in _declared(css).items() if not any(_is_root(p[0]) for p in places)}
    for name, (_, value, _, (start, end)) in local.items():
        if re.fullmatch(rf"{NUMBER}[a-zA-Z%]*", value) or _rgb(value.lower()):
            pieces += [css[done:start], f" --{name}: inherit"]
            moved.append(f"--{name}: {value};")
            done = end
    css = "".join(pieces) + css[done:]
    sheets = f":root {{ {' '.join(moved)} }}\n" * bool(moved) + css
    sheets = re.sub("(?i)</(style)", r"<\\/\1", sheets)
    markup = re.sub(r"(?i)<link\b[^<>]*stylesheet[^<>]*>", "", markup)
    return f"""<!doctype html>
<meta charset="utf-8">
<title>Preview</title>
<style>
:where(html) {{ height: 100%; background: white; font-family: system-ui, sans-serif; }}
:where(body) {{ display: grid; place-content: safe center; gap: 12px; }}
:where(body > *) {{ box-sizing: border-box; max-width: calc(100vw - 32px); }}
:where(body) {{ box-sizing: border-box; min-height: 100%; margin: 0; padding: 16px; }}
</style>
<style>
{sheets}
</style>
{markup}
"""


def specimen(css: str) -> str:
    """Markup that the style sheet's own selectors match, for want of its owner's."""
    tree: dict[str, dict[str, object]] = {}
    nestings = islice(dict.fromkeys(rules for rules, *_ in _statements(css)), 1000)
    selectors = dict.fromkeys(
        " ".join(rule for rule in rules if not rule.startswith("@")).replace(" &", "")[:2000]
        for rules in nestings
        if not any(rule.startswith("@keyframes") for rule in rules)
    )
    count = 0
    for selector in (each for group in selectors for each in group.split(",")):
        parts = re.sub(r"::?[\w-]+(\([^()]*\))?|[>+~]", " ", selector).split()
        parts = [part for part in parts if part not in ("html", "body", "*")]
        if count >= MOST_SHOWN or not all(re.fullmatch(r"[a-z\d]*([.#][\w-]+)*", part) for part in parts):
            continue
        # By a common convention, .card__title and .card-title lie within .card.
        outer = [top for top in tree if parts and re.match(rf"{re.escape(top)}(__|-)[a-z]", parts[0])]
        is_inner = outer and _tag(outer[0]) == "div"
        branch: dict[str, dict[str, object]] = tree
        for part in [*(outer[:1] if is_inner else []), *parts][:4]:
            if part in _SHOWN or re.search("[.#]", part):
                count += part not in branch
                branch = branch.setdefault(part, {})  # type: ignore[assignment]
    return _markup(tree, "") or "<h1>Heading</h1>\n<p>Some text.</p>\n<button>Button</button>"


def _tag(part: str) -> str:
    written = re.split("[.#]", part)[0]
    likely = (
        tag for tag, words in _TAGS_BY_CLASS.items() if re.search(rf"(?<![a-z])({words})(?![a-z])", part)
    )
    return written or next(likely, "div")


def _markup(tree: dict[str, dict[str, object]], indent: str) -> str:
    lines = []
    for part, inner in tree.items():
        tag, names = _tag(part), re.findall(r"\.([\w-]+)", part)
        # A variant, such as .btn-primary or .card--wide, goes with its base.
        bases = [
            top[1:] for top in tree if any(name.startswith(f"{top[1:]}-") for name in names) and top[0] == "."
        ]
        attributes = f' class="{" ".join([*bases, *names])}"' * bool(names)
        attributes += "".join(f' id="{each}"' for each in re.findall(r"#([\w-]+)", part)[:1])
        usual = "Heading" if re.fullmatch(r"h\d", tag) else "Link" if tag == "a" else None
        words = _WORDS.get(tag) or usual or escape(re.split("[-_.#]+", part.strip("-_"))[-1].capitalize())
        if tag == "input":
            lines.append(f'{indent}<input{attributes} value="{words}">')
        else:
            content = f"\n{_markup(inner, indent + '  ')}\n{indent}" if inner else words  # type: ignore[arg-type]
            lines.append(f"{indent}<{tag}{attributes}>{content}</{tag}>")
    return "\n".join(lines)
