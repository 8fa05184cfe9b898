"""What `{slot|filter}` can do to a value before it is quoted."""

import os
from collections.abc import Callable
from functools import partial

from ai_cli.core.paths import relative
from ai_cli.shell import literals
from ai_cli.shell.quoting import as_relative, quote, quote_path
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.selection import in_units
from ai_cli.translation.mapper.meaning.values import Declined, Glob, Path, ShellText, Value, WholeWord, listed
from ai_cli.translation.mapper.render import launchd
from ai_cli.translation.mapper.slots import repositories

_BSD_FIELDS = {
    "%i": "%i", "%G": "%Sg", "%U": "%Su", "%U:%G": "%Su:%Sg", "%u": "%u", "%g": "%g", "%h": "%l", "%n": "%N",
    "%x": "%Sa", "%y": "%Sm", "%z": "%Sc", "%w": "%SB", "%s": "%z", "%b": "%b", "%A": "%Sp", "%a": "%Lp",
    "%F": "%HT",
}  # fmt: skip


def _bsd_field(field: str) -> str:
    if field not in _BSD_FIELDS:
        raise Declined("I have no offline command for that with BSD's stat.")
    return _BSD_FIELDS[field]


def _stem(path: str) -> Path:
    stem = os.path.splitext(path.rstrip("/"))[0]
    return Path(stem.removesuffix(".tar"))


def _base(path: str) -> Path:
    folder, name = os.path.split(path.rstrip("/"))
    return Path(as_relative(name) if folder else name)


def _parent(path: str) -> Path:
    return Path(os.path.dirname(path.rstrip("/")) or ".")


def _renamed(path: str, change: Callable[[str], str]) -> Path:
    folder, name = os.path.split(path.rstrip("/"))
    return Path(os.path.join(folder, change(name)))


def _numbered(name: str) -> tuple[str, str, str]:
    """A name such as `trip_001.mp4` or `trip_###`, split at its last number."""
    end = max(name.partition(".")[0].rfind(mark) for mark in "#0123456789") + 1
    start = len(name[:end].rstrip("#0123456789"))
    return name[:start], name[start:end], name[end:]


def _counter_format(name: str) -> str:
    start, number, end = _numbered(name)
    return f"{start}%{f'0{len(number)}' * (number[0] in '0#' and len(number) > 1)}d{end}"


def _divided_by(amount: int) -> Callable[[int], int]:
    def convert(value: int) -> int:
        if value % amount:
            raise Declined("That amount isn't a whole number of the unit that this command takes.")
        return value // amount

    return convert


def _short_size(size: int) -> str:
    return "{}{}".format(*in_units(size, {"G": 1 << 30, "M": 1 << 20, "K": 1 << 10, "": 1})) if size else "0"


def _unused(suffix: str, path: str, env: Environment) -> Path:
    stem = path.rstrip("/")
    if stem == "." and (name := os.path.basename(env.place.cwd)):  # a copy can't lie inside it
        stem = "../" + name if suffix == ".bak" else as_relative(name)
    if os.path.basename(stem) in ("", ".", "..") or stem == "~":
        raise Declined("What should the copy be called, and where should it go? Name the folder itself.")
    return Path(env.numbered(stem + ".", suffix) if env.exists(stem + suffix) else stem + suffix)


# For each value of the slot `clash`: the flag of cp, mv and ln, and what it does.
_ON_CLASH = {
    "skip": ("-n", "overwriting nothing"),
    "replace": ("-f", "replacing what is there"),
    "keep": ("--backup=numbered", "keeping what is in the way as NAME.~1~"),
    "ask": ("-i", "asking before it replaces a file"),
    "folders": ("", "each under its own path"),
}
# The same for the programs that unpack or compress. Each is a filter.
_ARCHIVE_FLAGS = {
    "unzip": {"skip": " -n", "replace": " -o", "ask": ""},
    "7z": {"skip": "-aos", "replace": "-aoa", "keep": "-aot"},
    "untar": {"skip": "k", "replace": ""},
    "gzip": {"skip": "", "replace": " -f"},
}


def _clash_flag(form: str, choice: str, env: Environment) -> ShellText:
    """`flag` stands alone, `bundled` follows other letters, and `onto` never goes into a folder."""
    if choice in _ARCHIVE_FLAGS.get(form, ()):
        return ShellText(_ARCHIVE_FLAGS[form][choice])
    flag, is_long = _ON_CLASH.get(choice, ("", ""))[0], choice == "keep"
    if not flag or form in _ARCHIVE_FLAGS or (is_long and env.dialect == "bsd"):
        raise Declined("I have no offline command for that with these tools.")
    if form == "bundled":
        return ShellText(f" {flag}" if is_long else flag[1:])
    return ShellText(flag + (" -T" if is_long else "T") * (form == "onto" and env.dialect == "gnu"))


def _as_one_command(text: str) -> ShellText:
    """The user's command, so that a redirection or a pipe after it applies to all of it."""
    is_simple = set(text).isdisjoint(";&|<>#()`\\\n\"'")
    sets_a_variable = "=" in text.lstrip().partition(" ")[0]  # timeout and nice would look for such a program
    return ShellText(text if is_simple and not sets_a_variable else f"bash -c {quote(text)}")


def _identifier(text: str) -> ShellText:
    """A variable's name or a number. It needs no quoting, so it may stand in double quotes."""
    if not (text.isascii() and f"_{text}".isidentifier()):
        raise Declined(f'"{text}" may have only letters, digits and underscores here.')
    return ShellText(text)


_NUMBER_FILTERS: dict[str, Callable[[int], int | str]] = {
    "next": lambda number: number + 1,
    "previous": lambda number: number - 1,
    "minutes": _divided_by(60),
    "hours": _divided_by(3600),
    "days": _divided_by(86400),
    "short": _short_size,
    "any-characters": lambda count: "?" * min(count, 255),
}
_TEXT_FILTERS: dict[str, Callable[[str], int | str]] = {
    "stem": _stem,
    "outcome": lambda choice: _ON_CLASH.get(choice, _ON_CLASH["skip"])[1],
    "units": lambda flag: {"-w": "words", "-m": "characters", "-c": "bytes"}.get(flag, "lines"),  # of wc
    "root": lambda path: Path(os.path.splitext(path)[0]),
    "underscored": lambda path: _renamed(path, lambda name: name.replace(" ", "_")),
    "dashed": lambda path: _renamed(path, lambda name: name.replace(" ", "-")),
    "lowered": lambda path: _renamed(path, str.lower),
    "above": lambda path: Path(os.path.normpath(os.path.join(path, "..", ".."))),
    "base": _base,
    "parent": _parent,
    "bare": lambda path: path if isinstance(path, Glob) else Path(path.rstrip("/") or "/"),
    "slash": lambda path: Path(path.rstrip("/") + "/"),
    "ending": lambda program: {"gzip": "gz", "bzip2": "bz2"}.get(program, program),
    "unsaid": lambda _: "",  # for words of an explanation that depend on a flag
    "lower": str.lower,
    "upper": str.upper,
    "any-case": lambda name: ShellText(" -i" * (name != name.lower())),
    "or-lower": lambda name: ",".join(dict.fromkeys((name, name.lower()))),
    "counter-format": _counter_format,
    "counter": lambda name: int(number) if (number := _numbered(name)[1]).isdecimal() else 1,
    "as-extension": lambda extension: f"*.{extension}",
    "pixels": lambda length: length.removesuffix("px"),
    "percent": lambda share: share.removesuffix("%"),
    "status": lambda codes: codes[:3],
    "range": lambda span: span.replace("-", ","),
    "hour": lambda time: int(time[:2]),
    "minute": lambda time: int(time[3:]),
    "bsd-unit": lambda unit: {"months": "m", "hours": "H", "minutes": "M", "seconds": "S"}.get(unit, unit[0]),
    "bsd-field": _bsd_field,
    "launchd-label": launchd.label,
    "launchctl": launchd.subcommand,
    "on-off": lambda action: "on" if action == "start" else "off",
    "brew-action": launchd.brew_action,
    "brew-formula": launchd.formula,
    "letter": lambda flag: flag.removeprefix("-"),
    "undashed": lambda regex: "[-]" + regex[1:] if regex.startswith("-") else regex,
    "slashed": lambda regex: regex.replace("\\/", "/").replace("/", "\\/"),
    "excluded": lambda name: "--exclude-dir=" + literals.glob_literal(name),
    "glob": literals.glob_literal,
    "regex": literals.regex_literal,
    "eregex": literals.extended_regex_literal,
    "sed": literals.sed_pattern,
    "replacement": literals.sed_replacement,
    "string": literals.string_literal,
    "shell": quote,
    "command": _as_one_command,
    "identifier": _identifier,
}


def bounded(word: str, regex: str, start: str, end: str) -> str:
    """The regex of a whole word. An end such as that of "C++" has no word boundary."""
    return start * word[:1].replace("_", "a").isalnum() + regex + end * word[-1:].replace("_", "a").isalnum()


def _followed(path: str, env: Environment) -> str:
    """What a link leads to, for the programs that would report on the link itself."""
    if not env.is_link(path):
        return path
    if env.is_folder(path):
        return Path(path.rstrip("/") + "/")
    return Path(relative(env.real(path), os.path.realpath(env.place.cwd)))


def _parent_made(paths: list[str], env: Environment) -> ShellText:
    parents = dict.fromkeys(map(_parent, paths))
    missing = " ".join(quote_path(parent) for parent in parents if not env.exists(parent))
    return ShellText(missing and f"mkdir -p {missing} && ")


_SUFFIXES = {"backup": ".bak", "draft": ".tmp", "zip": ".zip", "tar": ".tar", "tarball": ".tar.gz"}
# These look at the files, or at the tools.
_LOCAL_FILTERS: dict[str, Callable[[str, Environment], str]] = {
    **{name: partial(_unused, suffix) for name, suffix in _SUFFIXES.items()},
    **{form: partial(_clash_flag, form) for form in ("flag", "bundled", "onto", *_ARCHIVE_FLAGS)},
    # After a slash, rm and mv would go through a link.
    "itself": lambda path, env: Path(path.rstrip("/")) if env.is_link(path) else path,
    "followed": _followed,
    "last-holder": lambda path, env: repositories.last_holder(env, path),
    # For a place where the shell expands no `~`.
    "full": lambda path, env: env.absolute(path) if path.startswith(("~", " ")) else path,
}
# These take all of a slot's values at once.
_LIST_FILTERS: dict[str, Callable[[list[str], Environment], str]] = {
    "commas": lambda values, _: ",".join(values),
    "fields": lambda numbers, _: ", ".join(f"${number}" for number in numbers),
    "make-parent": _parent_made,
}
NAMES = {*_NUMBER_FILTERS, *_TEXT_FILTERS, *_LOCAL_FILTERS, *_LIST_FILTERS}


def apply(name: str, value: Value, env: Environment) -> Value:
    if name in _LIST_FILTERS:
        return _LIST_FILTERS[name](list(map(str, listed(value))), env)
    if type(value) is tuple:
        return tuple(apply(name, item, env) for item in value)
    text = value if isinstance(value, str) else str(value)
    if name in _NUMBER_FILTERS:
        return _NUMBER_FILTERS[name](int(text))
    result = _LOCAL_FILTERS[name](text, env) if name in _LOCAL_FILTERS else _TEXT_FILTERS[name](text)
    if name in ("sed", "regex", "eregex") and isinstance(text, WholeWord):
        is_bsd = env.dialect_for("sed" if name == "sed" else "grep") == "bsd"
        return bounded(text, str(result), *(("[[:<:]]", "[[:>:]]") if is_bsd else (r"\<", r"\>")))
    return result


def draft_of(path: str, env: Environment) -> Path:
    return _unused(_SUFFIXES["draft"], path, env)


def by_draft(command: str, path: str, env: Environment) -> str:
    """Has the command's output replace the file's text, which keeps the file's links, owner and mode."""
    draft = quote_path(draft_of(path, env))
    return f"{command} > {draft} && cat {draft} > {quote_path(path)} && rm {draft}"
