"""Holds an edit to its words: it changes the file when they say so, and loses nothing that they spare."""

from itertools import pairwise
from typing import Any

from ai_cli.translation.mapper.grammar.matcher import Matcher
from ai_cli.translation.mapper.meaning.values import (
    Declined,
    Path,
    Reading,
    Term,
    WholeWord,
    sources_of,
    stages_of,
)
from ai_cli.translation.mapper.resolve import referents
from ai_cli.translation.mapper.slots import tables

_PARTS = (
    "text.ends", "text.line", "text.range", "text.skip", "text.alternate", "text.filter", "text.column",
    "text.last-column", "tables.rows", "tables.data-rows", "shapes.from-line", "shapes.two-lines",
    "shapes.between", "shapes.one-match", "shapes.all-but-last", "finding.topic", "finding.comments",
    "shaping.rows-either",
)  # fmt: skip
_REWRITES = ("editing.replace", "editing.remove", "editing.lines", "parts.")
_KEEP_THE_REST = (
    *_REWRITES, "editing.dedupe", "text.show", "text.sort", "text.reverse", "text.shuffle", "text.unique",
    "text.case", "text.without-duplicates", "text.non-blank", "shapes.replaced", "shapes.without",
)  # fmt: skip
_REMOVALS = ("editing.remove", "editing.dedupe", "parts.remove")
_WRITE_TEXT = ("editing.replace", "editing.lines", "editing.append", "editing.prepend", "parts.replace")
_SAY_IT_IS_TEXT = ("replace", "word", "text", "string", "all", "every", "occurrences", "typo", "spelling")
_DESCRIBING = ("a", "an", "my", "our")


def as_meant(reading: Reading, matcher: Matcher, end: int) -> Reading:
    """`end` is where the words of the clause stop."""
    name, keys = reading.pattern.id, matcher.keys[:end]
    if name.startswith(_WRITE_TEXT):
        _check_literal(reading, matcher)
    if name == "editing.replace":
        _check_not_a_setting(reading, matcher, keys)
    if "out" in reading.slots:
        _check_saved(reading, matcher, keys)
    if not name.startswith((*_REWRITES, "editing.dedupe")):
        return reading
    reading = Reading(reading.pattern, _with_whole_words(reading.slots, matcher))
    is_in_place = any(
        stop <= end for at in range(end) for stop, _, _ in matcher.read("words:text.in-place", at)
    )
    if is_in_place and isinstance(reading.slots.get("in"), Reading):
        return Reading(matcher.library.pattern("editing.save"), {"out": reading, "to": _file_of(reading)})
    if ("filter", "out") in pairwise(keys) and referents.edits(reading) and not is_in_place:
        return Reading(matcher.library.pattern("text.show-output"), {"out": reading})
    return reading


def is_of_a_part(reading: Reading, earlier: Reading | None) -> bool:
    """As in "sort the first 3 lines of a.txt", which says nothing of dropping the others."""
    source = reading.slots.get("in")
    if not isinstance(source, Reading) or source is earlier or not _is_part(source):
        return False
    return isinstance(source.slots.get("in"), Path) and not _is_part(reading)


def rewrites_text(reading: Reading) -> bool:
    return bool(reading.pattern.id.startswith(_REWRITES))


def _is_part(stage: Reading) -> bool:
    return bool(stage.pattern.id.startswith(_PARTS))


def _file_of(reading: Reading) -> Path:
    files = sources_of(reading.slots)
    if len(files) != 1 or not all(s.pattern.id.startswith(_KEEP_THE_REST) for s in stages_of(reading)):
        raise Declined('Which file should hold just that? Say "and save it to", with its name.')
    return files[0]


def _check_saved(reading: Reading, matcher: Matcher, keys: list[str]) -> None:
    out, to = reading.slots["out"], reading.slots.get("to")
    if not isinstance(out, Reading):
        return
    is_removal = out.pattern.id.startswith(_REMOVALS) and referents.edits(out)
    is_one_line = getattr(out.slots.get("script"), "meaning", "") in ("1d", "'$d'", "{line}d")
    is_line_put = is_one_line and "it" in keys and ("put" in keys or "append" in keys or "add" in keys)
    if is_removal and (is_line_put or not {"them", "those", "these"}.isdisjoint(keys)):
        raise Declined('What is removed, or what is left? For what is left, say "the result".')
    if reading.pattern.id == "editing.save" and to and any("of_part" in s.slots for s in stages_of(out)):
        absolute = matcher.env.absolute
        if absolute(to) in map(absolute, sources_of(reading.slots)):
            raise Declined(f"That would leave only that part in {to}. Save it to another file.")


def _word_before(text: Any, matcher: Matcher, or_quoted: bool = False) -> list[str]:
    """At each place where the request has this text."""
    pairs = zip(matcher.keys, matcher.words[1:], strict=False)
    return [before for before, word in pairs if word.text == text and (or_quoted or not word.quoted)]


def _check_literal(reading: Reading, matcher: Matcher) -> None:
    """ "A timestamp" and "my IP" describe what to write, where "an X" may be that letter."""
    script = reading.slots.get("script")
    slots = script.slots if isinstance(script, Term) else reading.slots
    text = slots.get("new", slots.get("text"))
    is_word = isinstance(text, str) and len(text) > 1 and text.isalpha()
    if is_word and any(before in _DESCRIBING for before in _word_before(text, matcher)):
        raise Declined(f'What text should be written for "{text}"? Put it in quotes.')


def _check_not_a_setting(reading: Reading, matcher: Matcher, keys: list[str]) -> None:
    """To "set timeout to 30" is not to write 30 in place of that word."""
    file, old, new = (reading.slots[name] for name in ("in", "old", "new"))
    keys = [key for key in keys if key not in (old.lower(), new.lower())]
    if not isinstance(file, Path) or "to" not in keys or any(key in _SAY_IT_IS_TEXT for key in keys):
        return
    is_key = tables.is_key(old, file, matcher.env)
    is_key |= "update" in keys and old not in matcher.env.text_of(file)
    is_set_to = any(line.split()[1:][-1:] == [old] for line in matcher.env.text_of(file).splitlines())
    is_key |= file.lower().endswith(tables.SETTINGS) and _is_value(new) and not (_is_value(old) or is_set_to)
    if "set" in keys or (is_key and _word_before(old, matcher)):
        raise Declined(f'I can\'t give {old} a value in {file}. To change a text, say "replace … with …".')


def _is_value(text: str) -> bool:
    return text[:1].isdecimal() or text.lower() in ("true", "false", "yes", "no", "on", "off")


def _with_whole_words(slots: dict[str, Any], matcher: Matcher) -> dict[str, Any]:
    """ "The word host" is not in "localhost", nor "the number 2" in 12."""
    changed = dict(slots)
    for name, value in slots.items():
        if isinstance(value, Term):
            if "|sed}" in value.meaning and "\\<" not in value.meaning:
                changed[name] = Term(value.meaning, _with_whole_words(value.slots, matcher))
        elif name in ("old", "text") and value.isalnum():
            before = _word_before(value, matcher, or_quoted=True)
            if "word" in before or ("number" in before and value.isdecimal()):
                if matcher.env.place.shell == "pwsh":
                    raise Declined("I have no offline command for a whole word in PowerShell.")
                changed[name] = WholeWord(value)
    return changed
