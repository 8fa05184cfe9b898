"""What a named file's own text tells: a table's separator and headings, and the keys of a settings file."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ai_cli.core.errors import AiCliError
from ai_cli.translation.intent.words import split
from ai_cli.translation.mapper.grammar.matcher import VALUE_COST, Match, Matcher, SlotType
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.values import (
    BareText,
    Path,
    Reading,
    Value,
    listed,
    paths_in,
    sources_of,
)
from ai_cli.translation.mapper.slots.names import is_among, narrowed, several, where

if TYPE_CHECKING:
    from ai_cli.tables.table import Table

_SEPARATORS = {"csv": ",", "tsv": "\t", "/etc/passwd": ":", "/etc/group": ":"}
_TABLES = (".csv", ".tsv")
_COST = -2  # a word that heads a column is more likely that column than a keyword
_NESTED_COST = VALUE_COST - 3  # less than the same word as a key that the top level lacks
_DEEPEST = 50  # levels of JSON
_SETTINGS = (".json", ".yaml", ".yml", ".ini", ".cfg", ".conf", "config", ".env", ".properties", ".toml")
_NO_VALUE = ("empty", "blank", "missing", "unset")


def table_at(path: str, env: Environment) -> "Table | None":
    """None unless it can be read as a table. After an earlier step's edit, it is the table before that."""

    def read() -> "Table | None":
        from ai_cli.tables.reading import read_table

        try:
            return read_table(env.origin(path)[0])
        except (AiCliError, OSError):
            return None

    return env.once(("table", path), read)


def is_table(path: str, env: Environment) -> bool:
    """A CSV or TSV file with content."""
    return path.lower().endswith(_TABLES) and bool(env.text_of(path, 1))


def separator_of(path: str, env: Environment) -> str | None:
    table = table_at(path, env) if is_table(path, env) else None
    return table.separator if table else _SEPARATORS.get(path.lower().rpartition(".")[2])


def misreads_cells(stage: Reading, env: Environment) -> bool:
    """Whether a shipped stage would take a table's columns or numbers with cut, sort or awk."""
    pattern, slots = stage
    is_by_cells = "column" in slots or "reads-numbers" in pattern.traits
    if pattern.is_users or not (is_by_cells or "separator" in pattern.slots):
        return False
    tables = [path for path in paths_in(slots) + sources_of(slots) if is_table(path, env)]
    return any(is_by_cells or '"' in env.text_of(path) for path in tables)


def _header_of(path: str, env: Environment) -> list[str]:
    table = table_at(path, env) if is_table(path, env) else None
    return [heading.lower() for heading in table.headings] if table and table.has_header else []


def has_header(path: str, env: Environment) -> bool:
    return bool(_header_of(path, env))


def cells_of(path: str, column: int, env: Environment) -> list[str]:
    """Of plain text, with blanks between its columns."""
    rows = (line.split() for line in env.text_of(path).splitlines()[1:])
    return [row[column - 1] for row in rows if 0 < column <= len(row)]


def are_numbers(words: list[str]) -> bool:
    return bool(words) and all(word.lstrip("+-").replace(".", "", 1).isdecimal() for word in words)


def cell(matcher: Matcher, at: int) -> Iterator[Match]:
    """What a column is compared with. A bare word that no cell holds may describe a value instead."""
    for end, cost, value in matcher.texts("text", at):
        key = matcher.keys[at]
        paths = [word.text for word in matcher.words if word.text.lower().endswith(_TABLES)]
        text = "\n".join(matcher.env.text_of(path) for path in paths) if key else ""
        cells = text.replace("\t", "\n").replace(",", "\n").replace(";", "\n").splitlines()
        # All rows differ from a value that none has.
        is_doubtful = matcher.keys[at - 1] in ("not", "equal", "!=") or matcher.library.is_plain_keyword(key)
        if not key or value in cells:
            yield end, cost, value
        elif key in _NO_VALUE:
            yield end, cost, ""
        elif not (is_among(matcher.library, key, "cell-quality") or (text and is_doubtful)):
            yield end, cost, value


def heading(matcher: Matcher, at: int) -> Iterator[Match]:
    if at < len(matcher.words) and (headings := matcher.read("headings", 0)):
        word = matcher.words[at].text.lower()
        for name in (word, word.removesuffix("s"), word.removesuffix("ies") + "y"):
            if listed(headings[0][2]).count(name) == 1:
                yield at + 1, _COST, listed(headings[0][2]).index(name) + 1
                return


def restated(matcher: Matcher, at: int) -> Iterator[Match]:
    """A column that is given twice over, as in "the amount column (the 4th)". The two must agree."""
    for middle, cost, first in matcher.read("words:text.one-column", at):
        for end, more, second in matcher.read_past_filler("words:text.column-again", middle):
            if end > middle and isinstance(column := _column_in(second), int) and column == _column_in(first):
                yield end, cost + more, column


def _column_in(filled: Value) -> Value:
    return filled["column"] if isinstance(filled, dict) else None


def item(matcher: Matcher, at: int) -> Iterator[Match]:
    """A line that goes by the name of its file, as "each fruit" does in fruits.txt."""
    key = matcher.keys[at]
    if key.isalpha() and not matcher.library.is_plain_keyword(key):
        stems = [word.text.lower().rpartition("/")[2].rpartition(".")[0] for word in matcher.words]
        if key in stems or key + "s" in stems:
            yield at + 1, 1, key


def headings(matcher: Matcher, at: int) -> Iterator[Match]:
    """The first row of the one table that the request names and that exists. It takes no word."""
    if not any(ending in matcher.request.lower() for ending in _TABLES):
        return
    named = {word.text for word in split(matcher.request) if word.text.lower().endswith(_TABLES)}
    headers = [header for path in named if (header := _header_of(path, matcher.env))]
    if len(headers) == 1:
        yield at, 0, tuple(headers[0])


def has_word(text: str, word: str) -> bool:
    return word in "".join(each if each.isalnum() or each in "_-" else " " for each in text).split()


def is_list(text: str) -> bool:
    """With one word on each line."""
    return bool(text) and all(len(line.split()) == 1 for line in text.splitlines())


def _values_of(key: str, text: str) -> list[str]:
    lines = (line.strip() for line in text.splitlines())
    rests = (line.removeprefix(key).lstrip() for line in lines if line.startswith(key))
    return [rest[1:].strip() for rest in rests if rest.startswith((":", "="))]


def sets_once(text: str, key: str) -> bool:
    """To a bare value, so that no quote, comment or nested block is lost with the old one."""
    values = _values_of(key, text)
    return len(values) == 1 and bool(values[0]) and set(values[0]).isdisjoint("#\"'[{|>")


def _is_value(text: str) -> bool:
    return text[:1].isdecimal() or text.lower() in ("true", "false", "yes", "no", "on", "off")


def is_key(word: str, value: str, path: str, env: Environment) -> bool:
    """Whether "change WORD to VALUE" speaks of a setting or a column of the file, and not of that text."""
    word, text = word.lower(), env.text_of(path).lower()
    is_set_to = any(line.split()[1:][-1:] == [word] for line in text.splitlines())
    may_be_unset = path.lower().endswith(_SETTINGS) or (text and word not in text)
    if may_be_unset and _is_value(value) and not (_is_value(word) or is_set_to):
        return True
    lines = (line.strip().removeprefix("export ") for line in text.splitlines())
    rests = [line.removeprefix(word) for line in lines if line.startswith(word)]
    marks = (":", " ", "\t") if path.lower().endswith(_SETTINGS) else ()
    is_assigned = any(rest.lstrip(" <>~").startswith("=") or rest.startswith(marks) for rest in rests)
    return is_assigned or f'"{word}":' in text or word in _header_of(path, env)


def setting(matcher: Matcher, at: int) -> Iterator[Match]:
    """A key that a settings file of the request sets: "change port to 80" is no change of the word."""
    kind = "types:text_shapes.settings-file"
    files = [path for here in range(len(matcher.words)) for _, _, path in matcher.texts(kind, here)]
    for word in matcher.words[at : at + 1]:
        # After "change", quotes make it a text.
        may_be_key = matcher.request[word.start : word.end] == word.text or matcher.keys[at - 1] == "set"
        if may_be_key and any(_values_of(word.text, matcher.env.text_of(path)) for path in files):
            yield at + 1, 0, word.text


def bare_text(matcher: Matcher, at: int) -> Iterator[Match]:
    return ((end, cost, BareText(text)) for end, cost, text in matcher.texts("text", at) if matcher.keys[at])


def _parsed(text: str) -> object:
    """None if the text is not JSON."""
    import json

    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _json_object(matcher: Matcher) -> object:
    """The content of the one JSON file that the request names."""
    files = {word.text for word in matcher.words if word.text.lower().endswith(".json")}
    return _parsed(matcher.env.text_of(files.pop())) if len(files) == 1 else None


def _is_plain_key(key: str) -> bool:
    return key.isascii() and key.isidentifier()


def _paths_of(key: str, value: object, depth: int = _DEEPEST) -> list[str]:
    """Each place of a key below nested objects, as jq writes it."""
    if not (isinstance(value, dict) and depth):
        return []
    if key in value:
        return [key]
    inner = ((name, item) for name, item in value.items() if _is_plain_key(name))
    return [f"{name}.{path}" for name, item in inner for path in _paths_of(key, item, depth - 1)]


def json_key(matcher: Matcher, at: int) -> Iterator[Match]:
    """A key that the JSON file of the request has: "version"; "owner's team" or "team" for `owner.team`."""
    if at == len(matcher.words) or not (value := _json_object(matcher)):
        return
    first = matcher.words[at].text
    places = _paths_of(first, value) if _is_plain_key(first) else []
    if places and places != [first]:
        yield at + 1, _NESTED_COST, matcher.env.either(f"Which {first}?", *places[:4])
    is_set = not {"set", "change", "update"}.isdisjoint(matcher.keys[max(at - 2, 0) : at])  # and so no text
    keys = []
    for end, word in enumerate(matcher.words[at:], at + 1):
        for key in word.text.removesuffix("'s").removeprefix(".").split("."):
            if not (isinstance(value, dict) and key in value and _is_plain_key(key)):
                return
            value = value[key]
            keys.append(key)
        if not word.text.endswith("'s"):
            yield end, 0 if is_set and not word.quoted else 2 * VALUE_COST, ".".join(keys)


def json_item(matcher: Matcher, at: int) -> Iterator[Match]:
    """One item of a top-level array, as a "tag" is of `tags`. Its value is the array's key."""
    key = matcher.keys[at] + "s"
    value = _json_object(matcher) if _is_plain_key(key) and key != "s" else None
    if isinstance(value, dict) and isinstance(value.get(key), list):
        yield at + 1, VALUE_COST, key


def json_value(matcher: Matcher, at: int) -> Iterator[Match]:
    """An array, an object or a negative number, as JSON writes it."""
    text = matcher.words[at].text if at < len(matcher.words) else ""
    if (text.startswith(("[", "{")) or matcher.keys[at].startswith("-")) and _parsed(text) is not None:
        yield at + 1, 1, text


SLOT_TYPES: dict[str, SlotType] = {
    "heading": heading,
    "restated-column": restated,
    "item": item,
    "setting": setting,
    "bare-text": bare_text,
    "json-key": json_key,
    "json-item": json_item,
    "json-value": json_value,
    "json-string": where("text", lambda matcher, at: not matcher.keys[at].startswith(("[", "{"))),  # as [a,b]
    "table": narrowed(Path, "file", lambda env, path: has_header(path, env), -1),
    "cell": cell,
    "headings": headings,
    "column-names": several("heading"),
}
