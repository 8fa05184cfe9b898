"""Reads what a call is for from the verbs in its words. The words are in patterns/verbs."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import zip_longest
from typing import Any, Literal, NamedTuple

from ai_cli.core import catalog
from ai_cli.safety.effects.arguments import Arguments
from ai_cli.safety.effects.values import is_known, shown

_MAX_ARGUMENTS = 40
_WORD = r"[A-Z]+\d*(?![a-z])|[A-Z]?[a-z][a-z\d]*"
_SCRIPT = r"\.(?:sh|bash|zsh|py|[cm]?[jt]s|rb|php|pl|ps1|sql|exs|go|jar)$"
_TEST_FILE = r"(?:^|/)test_[^/]*\.py$|[._](?:test|spec)\.(?!sh|bash|sql|ps1)\w+$"
_FILE = r"/|\.[a-z\d]{1,4}$"  # but `ecto.drop` is a task
DESTRUCTIVE_SQL = r"(?i)\b(drop)\s+(?:table|database|schema|keyspace|index|user)\b"
DESTRUCTIVE_SQL += r"|\b(truncate)\s+table\b|\b(delete)\s+from\b"
_STATEMENT = DESTRUCTIVE_SQL + r"|\.(drop|delete|destroy)(?:_?(?:all|many|database))?(?:\(|$)"


class Verb(NamedTuple):
    word: str
    destroys: bool  # else it deploys, or changes data


class Request(NamedTuple):
    kind: Literal["reads", "secret", "saves", "changes", "deletes"]
    words: str = ""  # up to the verb of a change


class _Phrase(NamedTuple):
    """The words of one name or argument."""

    words: list[str]
    leads: bool


def find_verb(name: str, arguments: Sequence[str]) -> Verb | None:
    """A verb that says that this program, script or task destroys or deploys something."""
    if re.search(_TEST_FILE, name):
        return None
    known = _words("unknown")
    arguments = [shown(argument) for argument in arguments[:_MAX_ARGUMENTS]]
    phrases = list(_phrases(shown(name), arguments))
    context = {word for phrase in phrases for word in phrase.words} | set(_split(_folder(name)))
    checks = False
    for index, phrase in enumerate(phrases):
        checks = checks or (index < 2 and _only_checks(phrase.words, is_name=index == 0))
        following = phrases[index + 1].words[:1] if index + 1 < len(phrases) else []
        verb = _verb_in(phrase, following, context)
        if verb and (not checks or (verb.destroys and context & known["objects"])):
            return verb
    for argument, value in zip_longest(arguments, arguments[1:], fillvalue=""):
        is_rate = value.startswith("0.") and value[2:].isdigit()  # `--drop 0.1`
        if verb := _statement_verb(argument) or (None if is_rate else _flag_verb(argument)):
            return verb
    return None


def _phrases(name: str, arguments: list[str]) -> Iterator[_Phrase]:
    known = _words("unknown")
    own = _split(re.sub(_SCRIPT, "", name.rpartition("/")[2]))
    if known["unnamed"].issuperset(own):
        own = _split(_folder(name)) + own
    yield _Phrase(own, leads=True)
    leads = known["building"].isdisjoint(own)
    for argument in arguments:
        value = argument.partition("=")[2] if "=" in argument or argument.startswith("-") else argument
        value = "" if argument.startswith("-") and not argument.startswith("--") else value
        if re.search(_SCRIPT, value) and not re.search(_TEST_FILE, value):
            value = re.sub(_SCRIPT, "", value.rpartition("/")[2])
        is_file = re.search(_FILE, value) and value.partition(".")[0] not in known["objects"]
        if re.fullmatch(r"[\w:.-]+", value) and not is_file:
            yield _Phrase(_split(value), leads and value == argument)
            leads = False


def _folder(name: str) -> str:
    return name.rpartition("/")[0].rpartition("/")[2]


def _split(name: str) -> list[str]:
    return [part for word in re.findall(_WORD, name[:200]) for part in _unglued(word.lower())]


def _unglued(word: str) -> tuple[str, ...]:
    """Splits a word such as `resetdb` or `dbreset` into its two parts."""
    known = _words("unknown")
    for at in range(2, len(word) - 1) if word not in known["verbs"] else ():
        for verb, other in ((word[:at], word[at:]), (word[at:], word[:at])):
            if verb in known["verbs"] and (other in known["remote"] or other in ("all", "data")):
                return word[:at], word[at:]
    return (word,)


def _only_checks(words: list[str], is_name: bool) -> bool:
    checking = _words("unknown")["checking"]
    if not words or "and" in words:
        return False
    is_runner = is_name and words[0] == "run" and words[-1] in checking  # run_tests.sh
    return words[0] in checking or is_runner


def _verb_in(phrase: _Phrase, following: list[str], context: set[str]) -> Verb | None:
    known = _words("unknown")
    is_local = not known["local"].isdisjoint(phrase.words) and not context & known["remote"]
    for index, word in enumerate(phrase.words):
        destroys = word in known["destroying"] or word in known["deleting"]
        after = phrase.words[index + 1 :] or following
        if not destroys and known["asking"].intersection(after[:1]):  # `drop_history` asks nothing
            continue
        counts = word in known["destroying"] or word in known["deploying"]
        counts |= not is_local and (word in known["deleting"] or word in known["publishing"])
        counts |= not is_local and word in known["leading"] and phrase.leads and index == 0
        counts |= word in known["alone"] and (len(phrase.words) == 1 or bool(context & known["remote"]))
        counts |= any(word in pair["verbs"] and context & pair["objects"] for pair in known["pairs"])
        if counts:
            return Verb(word, destroys)
    return None


def _flag_verb(argument: str) -> Verb | None:
    known = _words("unknown")
    is_long = argument[1:2] == "-" or argument[1:3].istitle()  # as PowerShell's are
    words = _split(argument.partition("=")[0]) if argument.startswith("-") and is_long else []
    destroying = known["destroying"] | known["deleting"] - {"rm", "flush"}
    for word in words if not {"no", "skip", "without"}.intersection(words) else ():
        others = set(words) - {word} - known["emphasis"]
        is_verb = word in destroying or word in known["deploying"] or word in known["publishing"]
        if is_verb and (not others or others & known["remote"]):
            return Verb(word, word in destroying)
    return None


def _statement_verb(argument: str) -> Verb | None:
    if not any(verb in argument.lower() for verb in ("drop", "truncate", "delete", "destroy")):
        return None  # spares compiling the regex
    found = re.search(_STATEMENT, argument[:10_000])
    return Verb(found[found.lastindex or 0].lower(), destroys=True) if found else None


def read_request(arguments: Arguments) -> Request:
    """What a tool that is called as `NOUN... VERB NAME...` is asked to do, by its first verb."""
    known = _words("described")
    maybe_values = {flag.end for flag in arguments.flags if flag.spec is None and not flag.values}
    if arguments.words[-1:] == ["--help"] and "--" not in arguments.words and len(maybe_values) == 1:
        return Request("reads")
    parts = [(word, operand) for operand in arguments.operands for word in operand.value.lower().split(":")]
    after_noun = False
    for index, (word, operand) in enumerate(parts):
        pair = f"{parts[index - 1][0]}-{word}" if index else ""
        if not is_known(word) or pair in known["changing"] or (_changes(word) and word not in known["nouns"]):
            said = " ".join(each.value for each in arguments.operands if each.position <= operand.position)
            return Request("deletes" if _deletes(word) else "changes", said)
        rest = [later for later, its in parts[index + 1 :] if its.position not in maybe_values]
        verb = pair if pair in known["reporting"] else word
        kind = None if operand.position in maybe_values else _harmless_kind(verb, rest, after_noun)
        if kind == "saves" or (kind and any(f.written in known["saving_flags"] for f in arguments.flags)):
            return Request("saves")
        if kind:
            path = "-".join(word for word, _ in parts[: index + (2 if word == "get" else 1)])  # `get token`
            return Request("secret" if any(f"-{each}-" in f"-{path}-" for each in known["secret"]) else kind)
        after_noun |= word in known["nouns"]
    return Request("changes")


def _harmless_kind(word: str, rest: list[str], after_noun: bool) -> Literal["reads", "saves"] | None:
    known, verb = _words("described"), word.partition("-")[0]
    if after_noun:
        return "reads" if word in known["reading"] else None
    if word in known["saving"] or verb in known["saving"]:
        return "saves"
    reports = word in known["reporting"] and len(rest) < 2 and not any(map(_changes, rest))
    return "reads" if reports or verb in known["reading"] else None


def _deletes(word: str) -> bool:
    return word.partition("-")[0] in _words("described")["deleting"]


def _changes(word: str) -> bool:
    verb, known = word.partition("-")[0], _words("unknown")
    kinds = ("destroying", "deploying", "deleting", "publishing")
    return verb in _words("described")["changing"] or any(verb in known[kind] for kind in kinds)


@cache
def _words(section: str) -> dict[str, Any]:
    words: dict[str, Any] = catalog.load("verbs", _compile)[section]
    return words


def _compile(documents: catalog.Documents) -> Mapping[str, Any]:
    sections = {name: _as_sets(table) for document in documents.values() for name, table in document.items()}
    known = sections["unknown"]
    kinds = ("destroying", "deploying", "deleting", "publishing", "leading", "alone")
    known["verbs"] = set().union(*(known[kind] for kind in kinds), *(p["verbs"] for p in known["pairs"]))
    known["objects"] = set().union(*(pair["objects"] for pair in known["pairs"]))
    return sections


def _as_sets(table: dict[str, Any]) -> dict[str, Any]:
    return {
        key: set(value.split()) if isinstance(value, str) else [_as_sets(each) for each in value]
        for key, value in table.items()
    }
