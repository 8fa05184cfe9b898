"""Properties and methods. A method that isn't listed as harmless may do anything."""

import os
import re
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from ai_cli.core.portable import is_absolute
from ai_cli.core.records import Act, Risk
from ai_cli.safety.effects.disk import parent_of
from ai_cli.safety.effects.powershell.descriptions import describe, language
from ai_cli.safety.effects.powershell.values import (
    Item,
    Maybe,
    Opaque,
    Ordered,
    Value,
    bare,
    is_settled,
    is_sure,
    marks_of,
    maybe,
    text_of,
    unrolled,
)
from ai_cli.safety.effects.values import LOCAL_DATA, UNKNOWN, is_known

if TYPE_CHECKING:
    from ai_cli.safety.effects.powershell.interpreter import Interpreter

_TIMES = {"lastwritetime": "st_mtime", "lastaccesstime": "st_atime"}
_SETTABLE = {*_TIMES, "creationtime", "attributes", "isreadonly", "unixfilemode"}
_SPANS = {"adddays": 86400, "addhours": 3600, "addminutes": 60, "addseconds": 1}
_DATE_PART = r"yyyy|MM|dd|\\/"
_DATE_PARTS = {"yyyy": "%Y", "MM": "%m", "dd": "%d", "\\/": "/"}
_TEXT_METHODS: dict[tuple[str, int], Callable[..., Value]] = {
    ("tolower", 0): str.lower,
    ("toupper", 0): str.upper,
    ("tostring", 0): str,
    ("trim", 0): str.strip,
    ("replace", 2): lambda text, old, new: text.replace(old, new) if old else UNKNOWN,
    ("contains", 1): str.__contains__,
    ("startswith", 1): str.startswith,
    ("endswith", 1): str.endswith,
}


def type_name(written: str) -> str:
    return written.lower().removeprefix("system.").removesuffix("[]")


def read(shell: "Interpreter", value: Value, name: str) -> Value:
    name = name.lower()
    if isinstance(value, list):
        if name in ("count", "length"):
            return len(value) if is_sure(value) and (name == "count" or len(value) != 1) else Opaque()
        found = (read(shell, bare(each), name) for each in value)
        return [
            maybe(own) if isinstance(each, Maybe) else own for each, own in zip(value, found, strict=True)
        ]
    if isinstance(value, Item):
        return _of_item(shell, value.path, name)
    if isinstance(value, datetime) and name == "date":
        return value.replace(hour=0, minute=0, second=0, microsecond=0)
    if isinstance(value, str) and name == "length" and is_known(value) and value.isascii():
        return len(value)
    return Opaque(marks_of(value))


def _of_item(shell: "Interpreter", path: str, name: str) -> Value:
    if name in ("fullname", "pspath") or (name == "path" and path == shell.scope.cwd):
        return path
    if not is_known(path) or not is_absolute(path):
        return UNKNOWN if name in ("name", "basename", "extension", "directoryname") else Opaque()
    own_name = path.rpartition("/")[2]
    if name == "name":
        return own_name
    if name in ("linktarget", "length", *_TIMES):
        return _from_status(shell, path, name)
    is_folder = shell.paths.is_folder(path)
    stem, dot, ending = own_name.rpartition(".")
    plain = {
        "basename": stem if dot and not is_folder else own_name,
        "extension": dot + ending if dot and ending else "",
        "psiscontainer": is_folder,
        "directoryname": None if is_folder else parent_of(path),
        "parent" if is_folder else "directory": Item(parent_of(path)),
    }
    return plain.get(name, Opaque())


def _from_status(shell: "Interpreter", path: str, name: str) -> Value:
    entry = shell.paths.entry(path, follow=False)
    if entry and name == "linktarget":
        return entry.link or None
    if not entry or entry.changed or entry.origin != shell.paths.real(path, follow=False) or entry.link:
        return Opaque()
    try:
        status = os.lstat(entry.origin)
        if name in _TIMES:
            return datetime.fromtimestamp(getattr(status, _TIMES[name]))
    except (OSError, ValueError, OverflowError):
        return Opaque()
    return status.st_size if entry.kind == "file" else Opaque()


def write(shell: "Interpreter", value: Value, name: str) -> None:
    for each in map(bare, unrolled(value)):
        if isinstance(each, Item) and name.lower() in _SETTABLE:
            shell.paths.write(each.path, Act.ATTRIBUTES)
        else:
            shell.unknown(f"sets the property {name} of an object")


def invoke(shell: "Interpreter", value: Value, written: str, arguments: list[Value]) -> Value:
    name, marks = written.lower(), marks_of(value, arguments)
    # A file has a `Replace` too, which overwrites another.
    is_text = all(isinstance(bare(each), str) for each in unrolled(value))
    if name not in language()["methods"] and not (is_text and name in language()["text_methods"]):
        _note_plain_harm(shell, value, name, bool(arguments))
        shell.unknown(f"calls the method {written}, which may do anything")
    elif isinstance(value, datetime) and name in _SPANS and [type(each) for each in arguments] == [int]:
        return _shifted(value, _SPANS[name] * arguments[0])
    elif isinstance(value, datetime) and name == "tostring" and _is_date_format(arguments):
        return value.strftime(re.sub(_DATE_PART, lambda part: _DATE_PARTS[part[0]], str(arguments[0])))
    elif isinstance(value, str) and all(map(is_settled, (value, *arguments))):
        return _of_text(value, name, arguments)
    elif isinstance(value, str) and name != "split":
        return marks
    return marks if name in ("tostring", "getstring") and not isinstance(value, list) else Opaque(marks)


def _is_date_format(arguments: list[Value]) -> bool:
    """One of digits alone, which no culture writes otherwise."""
    form = arguments[0] if len(arguments) == 1 else None
    return isinstance(form, str) and bool(re.fullmatch(r"yyyy((-|_|\\/)?MM((-|_|\\/)?dd)?)?", form))


def _note_plain_harm(shell: "Interpreter", value: Value, name: str, has_arguments: bool) -> None:
    if name == "kill":
        shell.ledger.beyond("a process that is ended")
        shell.ledger.concern(Risk.HIGH, "ends processes")
    for each in map(bare, unrolled(value)) if name == "delete" else ():
        shell.paths.write(each.path if isinstance(each, Item) else UNKNOWN, Act.DELETE, tree=has_arguments)


def _shifted(moment: datetime, seconds: int) -> Value:
    try:
        return moment + timedelta(seconds=seconds)
    except OverflowError:
        return Opaque()


def _of_text(text: str, name: str, arguments: list[Value]) -> Value:
    kinds = {type(each) for each in arguments}
    if name == "substring" and kinds == {int} and min(arguments) >= 0 and sum(arguments) <= len(text):
        return text[arguments[0] :][: arguments[1] if arguments[1:] else None] if text.isascii() else UNKNOWN
    method = _TEXT_METHODS.get((name, len(arguments)))
    is_simple = text.isascii() or name in ("replace", "contains")  # cultures differ on the rest
    if method and kinds <= {str} and is_simple:
        return method(text, *arguments)
    return [Maybe(UNKNOWN)] if name == "split" else UNKNOWN


def read_static(written: str, name: str) -> Value:
    now = datetime.now()
    moments = {"now": now, "today": datetime(now.year, now.month, now.day)}
    return moments.get(name.lower(), Opaque()) if type_name(written) == "datetime" else Opaque()


def invoke_static(shell: "Interpreter", written: str, name: str, arguments: list[Value]) -> Value:
    whole = f"{type_name(written)}::{name.lower()}"
    if description := describe(whole):
        from ai_cli.safety.effects.powershell.cmdlets import invoke_method

        invoke_method(shell, f"[{written}]::{name}", description, arguments)
        return Opaque(marks_of(arguments) + LOCAL_DATA)
    if not {whole, f"{type_name(written)}::*"} & language()["static_methods"]:
        shell.unknown(f"calls [{written}]::{name}, which may do anything")
    elif whole == "array::reverse" and arguments and isinstance(arguments[0], Ordered):
        arguments[0].keys = [0] * len(arguments[0])  # it does so in place, so the order is lost
    elif whole == "io.path::getfilenamewithoutextension" and arguments and is_known(text_of(arguments[0])):
        own_name = os.path.basename(text_of(arguments[0]))
        return own_name.rpartition(".")[0] if "." in own_name else own_name
    return Opaque(marks_of(arguments))


def convert(shell: "Interpreter", written: str, value: Value) -> Value:
    """Judges a type cast. A cast calls a constructor: `[IO.StreamWriter]'a.txt'` empties that file."""
    name = type_name(written)
    if name not in language()["types"]:
        shell.unknown(f"makes a [{written}], which may do anything")
    elif written.lower() == "string":
        return text_of(value)
    elif name == "datetime" and isinstance(value, str):
        return as_moment(value)
    return None if name == "void" else Opaque(marks_of(value))


def as_moment(text: str) -> Value:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return Opaque()
    return moment if moment.tzinfo is None and text[4:5] == "-" else Opaque()
