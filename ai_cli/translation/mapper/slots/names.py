"""Slot types for names and free text, and the words that are never taken for either."""

from collections.abc import Iterator
from typing import Any

from ai_cli.translation.mapper.grammar.matcher import FILLER, VALUE_COST, Match, Matcher, SlotType
from ai_cli.translation.mapper.grammar.verbs import is_third_person
from ai_cli.translation.mapper.meaning.values import Described, WholeWord

PRONOUNS = frozenset(("it", "them", "those", "these", "that", "this", "there"))
# Words that shape a sentence. Taking one for a name would lose what it says.
_STRUCTURE = """
    and or but then not no nor never except excluding without unless if when while only also just instead
    in into inside within to from of on at by for with as under over below above than before after since
    via per about onto besides here is are was were be been do does did have has had can will
    i me you we us they its their your mine which what who whose where how why named called
    all any every each some both other others another everything anything something nothing stuff things
    again now too recursively
"""
RESERVED = FILLER | PRONOUNS | frozenset(_STRUCTURE.split()) | {"\n"}
_KINDS_OF_CHARACTER = frozenset((
    "newlines", "newline", "spaces", "tabs", "commas", "whitespace", "digits", "blanks", "quotes",
    "semicolons", "colons", "underscores", "dashes", "hyphens", "slashes", "dots", "vowels", "punctuation",
    "nothing", "uppercase", "lowercase", "whitespaces",
))  # fmt: skip
# After "a" or "an", these describe a character and aren't the text itself.
_CHARACTER_NAMES = frozenset((
    "vowel", "consonant", "letter", "digit", "number", "character", "symbol", "capital", "space", "tab",
    "dot", "period", "comma", "colon", "semicolon", "dash", "hyphen", "underscore", "slash", "backslash",
    "hash", "tilde", "asterisk", "star", "quote", "bracket", "parenthesis", "pipe", "dollar", "plus",
))  # fmt: skip
# In the plural, or after "a" or "every", these stand for any text of their kind.
_CLASSES = frozenset((
    "number", "integer", "letter", "email", "url", "ip", "date", "timestamp", "bracket", "brace",
    "parenthesis", "parenthese", "paren", "symbol", "backslashe", "apostrophe", "emoji",
))  # fmt: skip
_KINDS_OF_TEXT = (
    "word",
    "string",
    "pattern",
    "text",
    "file",
    "function",
    "keyword",
    "phrase",
    "term",
    "shebang",
)
_THINGS = ("URL", "URI", "CPU", "GPU", "PID", "PPID", "UID", "GID", "UUID", "MAC", "TTY", "NIC")
_DETERMINERS = ("the", "a", "an", "my", "that", "this", "all", "any")
_ENDS_PHRASE = frozenset(("and", "then", "but", "or", "except", "unless", "if", "without", "please", ",", ""))


def word(matcher: Matcher, at: int) -> Iterator[Match]:
    """Never with a leading dash, which a program would read as a flag, nor as in "the wrong container"."""
    is_described = at > 0 and matcher.keys[at - 1] in _DETERMINERS
    if is_described and matcher.keys[at] in matcher.library.keywords("words:asking.vague"):
        return
    if at == 0 and is_third_person(matcher.keys[0], matcher.library):
        return
    if matcher.keys[at] not in RESERVED and (text := matcher.words[at].text) and text[0] != "-":
        yield at + 1, VALUE_COST, text


def name(matcher: Matcher, at: int) -> Iterator[Match]:
    for end, cost, text in matcher.read("word", at):
        if (text[0].isalnum() or text[0] in "_@") and all(c.isalnum() or c in "_-.@:+/=" for c in text):
            yield end, cost, text


def text(matcher: Matcher, at: int) -> Iterator[Match]:
    key = matcher.keys[at]
    is_mentioned = at and matcher.keys[at - 1] in ("word", "string", "letter") and key not in (",", "\n")
    is_mentioned = is_mentioned and not (key in RESERVED and matcher.keys[at - 2] in ("a", "any"))
    # "Search for a word" doesn't say which.
    is_unsaid = (
        at > 0 and matcher.keys[at - 1] in ("a", "an") and (key in _KINDS_OF_TEXT or key in _CHARACTER_NAMES)
    )
    is_thing = matcher.keys[at - 1] in ("the", "its") and matcher.library.is_plain_keyword(key)
    is_unsaid |= at > 0 and is_thing and matcher.words[at].text.islower()  # "without the header"
    is_unsaid |= key in _KINDS_OF_CHARACTER and not is_mentioned
    is_unsaid |= _is_class(matcher, at) and not is_mentioned
    is_unsaid |= at == 0 and key in matcher.library.keywords("words:wording.verb")
    is_unsaid |= key not in ("", "\n") and " " in matcher.words[at].text  # several words, read as a synonym
    is_unsaid |= key in ("patterns", "strings", "files/directories", "files/folders") and not is_mentioned
    is_unsaid |= key in ("file", "files") and matcher.keys[at - 1] == "text"
    is_unsaid |= key in ("output", "result") and matcher.keys[at - 1] == "append"
    is_unsaid |= (
        matcher.keys[max(at - 3, 0) : at] == ["find", "all", "the"] and matcher.words[at].text.islower()
    )
    if matcher.keys[at - 1] == "including" and key == "" and matcher.words[at].text in (".", ".."):
        return  # the folder itself
    if matcher.keys[max(at - 2, 0) : at + 1] == ["files", "matching", ""] and "/*" in matcher.words[at].text:
        return  # their path, and not their text
    if (key not in RESERVED or is_mentioned) and not (key and (is_unsaid or matcher.is_clipped(at))):
        value = matcher.words[at].text
        may_be_file = "." in value[1:-1] and not is_mentioned
        yield at + 1, VALUE_COST + (2 + 8 * may_be_file if key else -4), _typed_text(matcher, at)


def _typed_text(matcher: Matcher, at: int) -> str:
    """ "The word host" is not in "localhost", nor "the number 2" in 12."""
    value, before = matcher.words[at].text, matcher.keys[at - 1]
    if before in ("word", "words") or (before == "number" and value.isdecimal()):
        return WholeWord(value)
    is_described = before in ("a", "an", "my", "our") and len(value) > 1 and matcher.keys[at].isalpha()
    return Described(value) if is_described else value


def _is_class(matcher: Matcher, at: int) -> bool:
    key, before = matcher.keys[at], matcher.keys[at - 1]
    if key in _CLASSES:
        return before in ("a", "an", "every", "each", "any")
    return key.removesuffix("s") in _CLASSES and before not in ("text", "named", "called")


def quoted(matcher: Matcher, at: int) -> Iterator[Match]:
    """Quoted text that isn't the name of a file, nor a variable in double quotes."""
    if matcher.keys[at] or ((text := matcher.words[at].text) and matcher.env.exists(text)):
        return
    if not is_variable(text) or matcher.request[matcher.words[at].start] == "'":
        yield at + 1, VALUE_COST + 8 * ("." in text.rstrip(".") or "/" in text), text


def no_glob(matcher: Matcher, at: int) -> Iterator[Match]:
    """With a wildcard and nothing that only a regular expression has, text may be meant for files' names."""
    for end, cost, value in matcher.read("text", at):
        if set(value).isdisjoint("*?") or (
            value[0] != "*" and (".*" in value or set(value) & set("\\^$+|("))
        ):
            yield end, cost, value


def name_part(matcher: Matcher, at: int) -> Iterator[Match]:
    return (match for match in matcher.read("text", at) if match[2] and set(match[2]).isdisjoint("/*?{}"))


def loose_text(matcher: Matcher, at: int) -> Iterator[Match]:
    """Not the bare name of a file, whose content may be meant."""
    for end, cost, value in matcher.read("text", at):
        is_bare = matcher.keys[at] and matcher.keys[at - 1] not in ("line", "text", "string", "entry")
        if not (is_bare and "." in value and matcher.env.exists(value)):
            yield end, cost, value


def whole_word(matcher: Matcher, at: int) -> Iterator[Match]:
    for end, cost, value in matcher.read("text", at):
        if value.replace("_", "").isalnum():
            yield end, cost - 1, WholeWord(value)


def marker(matcher: Matcher, at: int) -> Iterator[Match]:
    """Text that may stand before "lines", as in "the ERROR lines": in capitals, or quoted."""
    for end, cost, value in matcher.read("text", at):
        if not matcher.keys[at] or (value.isupper() and len(value) > 2 and not matcher.request.isupper()):
            yield end, cost, value


def markers(matcher: Matcher, at: int) -> Iterator[Match]:
    """A plural of capitals or digits, as in "the TODOs" and "the 404s". Its value is the singular."""
    if matcher.keys[at].endswith("s") and len(one := matcher.words[at].text[:-1].removesuffix("'")) > 2:
        is_kind = one.lower() in matcher.library.keywords("words:selection.extension") or one in _THINGS
        if matcher.words[at].text[-1] == "s" and (one.isupper() or one.isdecimal()) and not is_kind:
            yield at + 1, VALUE_COST, one


def prose(matcher: Matcher, at: int) -> Iterator[Match]:
    """Quoted text of several words that couldn't be a missing file's name."""
    for end, cost, text in matcher.read("quoted", at):
        if " " in text.strip() and "." not in text.rstrip(".")[-6:] and not text.startswith(("/", "~", ".")):
            yield end, cost + VALUE_COST, text


def quoted_variable(matcher: Matcher, at: int) -> Iterator[Match]:
    if not matcher.keys[at] and is_variable(matcher.words[at].text) and not matcher.read("quoted", at):
        yield from matcher.read("variable", at)


def is_variable(text: str) -> bool:
    return text.startswith("$") and text[1:].strip("{}").isidentifier()


def mark(matcher: Matcher, at: int) -> Iterator[Match]:
    if matcher.keys[at] not in RESERVED and len(text := matcher.words[at].text) == 1 and not text.isalnum():
        yield at + 1, VALUE_COST, text


def phrase(matcher: Matcher, at: int) -> Iterator[Match]:
    if not matcher.keys[at]:
        yield from matcher.read("text", at)
    elif matcher.keys[at] not in PRONOUNS and not (at and matcher.keys[at - 1] in FILLER - {","}):
        for end in range(at + 1, len(matcher.words) + 1):
            if matcher.keys[end - 1] in _ENDS_PHRASE or matcher.is_clipped(end - 1):
                break
            yield end, (VALUE_COST + 2) * (end - at), matcher.typed(at, end)


def url(matcher: Matcher, at: int) -> Iterator[Match]:
    for end, cost, value in matcher.read("word", at):
        scheme, separator, rest = value.partition("://")
        server = value.partition("/")[0]
        if (separator and scheme.isalpha() and rest) or _is_host(server.partition(":")[0], dotted=True):
            yield end, cost - 3, value


def host(matcher: Matcher, at: int) -> Iterator[Match]:
    for end, cost, value in matcher.read("word", at):
        if _is_host(value.rpartition("@")[2], dotted=False):
            yield end, cost - 1, value


def _is_host(value: str, dotted: bool) -> bool:
    labels = value.split(".")
    is_valid = all(label.replace("-", "").replace("_", "").isalnum() for label in labels)
    return is_valid and (not dotted or len(labels) > 1 or value == "localhost")


def variable(matcher: Matcher, at: int) -> Iterator[Match]:
    for end, cost, value in matcher.read("word", at):
        if (bare := value.removeprefix("$").strip("{}")).isidentifier() and bare.isascii():
            yield end, cost, bare


def dollar_variable(matcher: Matcher, at: int) -> Iterator[Match]:
    for end, cost, bare in matcher.read("variable", at):
        if is_variable(matcher.words[at].text) and matcher.request[matcher.words[at].start] != "'":
            yield end, cost, bare


def extension(matcher: Matcher, at: int) -> Iterator[Match]:
    """`.txt`, `*.txt` or `txt`, without the dot."""
    for end, cost, value in matcher.read("word", at):
        bare = value.removeprefix("*").removeprefix(".")
        is_known = bare.lower() in matcher.library.keywords("words:selection.extension")
        if bare == value and len(bare) > 4 and not is_known and matcher.library.is_plain_keyword(bare):
            continue  # "an uppercase extension"
        if bare.replace(".", "").isalnum() and ("." not in bare or bare != value):
            yield end, cost, bare


def dot_extension(matcher: Matcher, at: int) -> Iterator[Match]:
    return (match for match in matcher.read("extension", at) if match[2] != matcher.words[at].text)


def known_extension(matcher: Matcher, at: int) -> Iterator[Match]:
    """With its dot, or a usual one without."""
    is_usual = matcher.keys[at] in matcher.library.keywords("words:selection.extension")
    yield from matcher.read("extension" if is_usual else "dot-extension", at)


def alternatives(matcher: Matcher, at: int) -> Iterator[Match]:
    """Texts joined by "or". After a mere comma, a bare word may start the next clause."""
    for end, cost, values in several("text", ("or",))(matcher, at):
        if len(values) == 1 or matcher.keys[end - 2] == "or" or not matcher.keys[end - 1].isalpha():
            yield end, cost, values


def several(kind: str, joiners: tuple[str, ...] = ("and",)) -> SlotType:
    """One value or more, with commas or a joining word between them."""

    def read(matcher: Matcher, at: int) -> Iterator[Match]:
        if not (firsts := matcher.read(kind, at)):
            return
        lists: dict[int, tuple[int, tuple[Any, ...]]] = {
            end: (cost, (value,)) for end, cost, value in reversed(firsts)
        }
        for end in range(at + 1, len(matcher.keys)):
            if end not in lists:
                continue
            cost, values = lists[end]
            yield (
                end,
                cost,
                tuple(v for value in values for v in (value if type(value) is tuple else [value])),
            )
            following = end + (matcher.keys[end] == ",")
            following += matcher.keys[following] in joiners
            for later, more, value in matcher.read_past_filler(kind, following):
                if following > end or _stand_apart(values[-1], value):
                    lists.setdefault(later, (cost + more, (*values, value)))

    return read


def _stand_apart(*values: object) -> bool:
    """Only a space is between them, so each must be a whole value by its own looks."""
    return all(isinstance(value, int) or (isinstance(value, str) and "." in value[1:]) for value in values)


SLOT_TYPES: dict[str, SlotType] = {
    "known-extension": known_extension,
    "dot-extension": dot_extension,
    "extensions": several("extension", ("and", "or")),
    "word": word,
    "name": name,
    "names": several("name"),
    "text": text,
    "texts": alternatives,
    "phrase": phrase,
    "url": url,
    "host": host,
    "variable": variable,
    "extension": extension,
    "quoted": quoted,
    "whole-word": whole_word,
    "marker": marker,
    "quoted-variable": quoted_variable,
    "markers": markers,
    "no-glob": no_glob,
    "name-part": name_part,
    "loose-text": loose_text,
    "prose": prose,
    "mark": mark,
    "dollar-variable": dollar_variable,
}
