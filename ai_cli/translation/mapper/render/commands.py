"""Fills a command template. A value is quoted here, together with the word that it stands in."""

from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from ai_cli.shell.literals import quote_glob
from ai_cli.shell.quoting import quote, quote_path
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.selection import VIEWS
from ai_cli.translation.mapper.meaning.values import Declined, Glob, Path, ShellText, Slots, Term, Value
from ai_cli.translation.mapper.render import filters


class CommandError(ValueError):
    """A fault in a command template."""


class Hole(NamedTuple):
    slot: str
    filters: list[str]


def check(template: str, slots: Collection[str]) -> None:
    if template.count("{[") > template.count("]}"):
        raise CommandError("a closing ]} is missing")
    for state, piece in _pieces(template, slots):
        if isinstance(piece, Hole):
            if state == '"' and piece.filters[-1:] != ["identifier"]:
                raise CommandError(f"{{{piece.slot}}} stands in double quotes; use single quotes or none")
            if unknown := set(piece.filters) - {*filters.NAMES, *VIEWS, "extension"}:
                raise CommandError(f"unknown filter {unknown.pop()}")
    for state, piece in _pieces(template, None):
        if slots and isinstance(piece, Hole) and not state and piece.slot not in slots:
            raise CommandError(f"no wording fills {{{piece.slot}}}")


def fill(template: str, slots: Slots, env: Environment) -> str:
    """`slots` holds None for each slot that the request left empty."""
    command = ""
    quoted: str | None = None  # the text so far of the single-quoted string that is open
    for state, piece in _pieces(without_unfilled(template, slots), slots):
        if isinstance(piece, Hole):
            value = _value(piece, slots, env)
            if quoted is None:
                command += _as_words(value, env)
            else:
                quoted += as_text(value, env)
        elif piece == "'" and state == "'":
            text = quoted or ""
            command += f"'{text}'" if "'" not in text and text.isprintable() else quote(text)
            quoted = None
        elif piece == "'" and not state:
            quoted = ""
        elif quoted is None:
            command += piece
        else:
            quoted += piece
    return command.strip()


def describe(template: str, slots: Slots, env: Environment) -> str:
    """Fills a sentence, in which nothing is quoted. In "{n} commit(s)", the noun agrees with the number."""

    def as_words(hole: Hole) -> str:
        return "" if slots[hole.slot] is None else as_text(_value(hole, slots, env), env, ", ")

    if "(s)" in template:
        import re

        def agreeing(found: re.Match[str]) -> str:
            return found[1] + "s" * (substituted(found[2], slots, as_words) != "1")

        template = re.sub(r"((\{\w+\}) \w+)\(s\)", agreeing, template)
    return substituted(without_unfilled(template, slots), slots, as_words)


def substituted(text: str, slots: Collection[str] | None, write: Callable[[Hole], str]) -> str:
    """The text with each hole of these slots written out, whatever quotes it stands in."""
    at, result = 0, ""
    while at < len(text):
        hole, end = _hole_at(text, at, slots)
        result, at = result + (write(hole) if hole else text[at]), end
    return result


def holes(template: str) -> list[Hole]:
    return [hole for at in range(len(template)) if (hole := _hole_at(template, at, None)[0])]


def slot_names(template: str) -> set[str]:
    return {hole.slot for hole in holes(template)}


def as_text(value: Value, env: Environment, separator: str = " ") -> str:
    if isinstance(value, Term):
        return describe(value.meaning, value.slots, env)
    if type(value) is tuple:
        return separator.join(as_text(item, env) for item in value)
    return str(value)


def _as_words(value: Value, env: Environment) -> str:
    if isinstance(value, ShellText):
        return value
    if isinstance(value, Term):
        return fill(value.meaning, value.slots, env)
    if type(value) is tuple:
        return " ".join(_as_words(item, env) for item in value)
    if isinstance(value, Glob):
        return quote_glob(value)
    return quote_path(value) if isinstance(value, Path) else quote(str(value))


def required(slot: str, slots: Slots) -> Value:
    if slots[slot] is None:
        raise Declined(f"Which {slot.replace('_', ' ')}? Say it in the request.")
    return slots[slot]


def _value(hole: Hole, slots: Slots, env: Environment) -> Value:
    value = required(hole.slot, slots)
    for name in hole.filters:
        value = filters.apply(name, as_text(value, env) if isinstance(value, Term) else value, env)
    return value


def without_unfilled(template: str, slots: Slots, slots_in: Callable[[str], set[str]] = slot_names) -> str:
    """Keeps each `{[ … ]}` only if all its slots are filled."""
    kept, *parts = template.split("{[")
    for part in parts:
        optional, closer, rest = part.partition("]}")
        if not closer or not (names := slots_in(optional)):
            kept += "{[" + part
        else:
            kept += (optional if all(slots.get(name) is not None for name in names) else "") + rest
    return kept


def _hole_at(text: str, at: int, slots: Collection[str] | None) -> tuple[Hole | None, int]:
    """Other braces, as in `${x}`, `{}` and `{print}`, are the command's own."""
    if text[at] == "{" and (close := text.find("}", at)) > 0:
        name, *chain = text[at + 1 : close].split("|")
        is_slot = name.isidentifier() and text[at - 1 : at] != "$" if slots is None else name in slots
        if is_slot:
            return Hole(name, chain), close + 1
    return None, at + 1


def _pieces(template: str, slots: Collection[str] | None) -> Iterator[tuple[str, str | Hole]]:
    """Each character or hole, with the quote that is open before it."""
    states = [""]  # `$(` starts afresh, even inside double quotes
    at = 0
    while at < len(template):
        state = states[-1]
        hole, end = _hole_at(template, at, slots)
        piece = template[at]
        if state != "'" and (piece == "\\" or template.startswith("$(", at)):
            end = at + 2
            piece = template[at:end]
        yield state, hole or piece
        if piece == "$(" or (piece == "(" and not state):
            states.append("")
        elif piece == ")" and not state and len(states) > 1:
            states.pop()
        elif piece in ("'", '"') and state in ("", piece):
            states[-1] = "" if state else piece
        at = end
    if states[-1]:
        raise CommandError(f"a closing {states[-1]} is missing")
