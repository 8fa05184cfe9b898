"""Slot types for names and free text, and how either is told from the words that describe one."""

from collections.abc import Callable, Iterator
from typing import TypeVar

from ai_cli.translation.mapper.grammar.library import Library
from ai_cli.translation.mapper.grammar.matcher import FILLER, VALUE_COST, Match, Matcher, SlotType
from ai_cli.translation.mapper.grammar.verbs import looks_like_verb
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.values import Described, Settled, Value, WholeWord, listed, only
from ai_cli.translation.mapper.slots.repositories import is_branch, is_deleted, is_remote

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
_ENDS_PHRASE = frozenset(("and", "then", "but", "or", "except", "unless", "if", "without", "please", ",", ""))
_INDEFINITE = ("a", "an")
_Kind = TypeVar("_Kind")


def is_among(library: Library, key: str, *classes: str) -> bool:
    """Whether the word is in one of these lists of `names.toml`."""
    return any(key in library.keywords(f"words:names.{name}") for name in classes)


def is_extension(library: Library, key: str) -> bool:
    return key in library.keywords("words:selection.extension")


def describes(matcher: Matcher, at: int) -> bool:
    """Whether the word says what kind of thing is meant, and so is not its name.

    So does a format ("tar.gz file"), an adjective before a noun ("nested folders"), and a noun after "a".
    """
    key, library = matcher.keys[at], matcher.library
    before, after = matcher.keys[at - 1], matcher.keys[min(at + 1, len(matcher.words))]
    if not key or key in RESERVED or before in ("named", "called"):
        return False
    if "." in key:
        return _is_format(matcher, at) and not matcher.env.exists(matcher.words[at].text)
    is_capitalised = matcher.words[at].text != key and not matcher.request.isupper()
    if is_capitalised or not key.replace("-", "").isalpha():
        return False
    if at == 1 and is_among(library, key, "symptom"):
        return not matcher.env.exists(key)
    is_vague = key in library.keywords("words:asking.vague")
    if is_vague and before in (*FILLER - {",", "please"}, "that", "this", "all", "any"):
        return True
    if not is_among(library, after, "thing", "things"):
        return (after in RESERVED or is_among(library, key, "adjective")) and is_indefinite(matcher, at)
    if is_vague or is_among(library, key, "adjective") or key.startswith("non-"):
        return not (before in ("and", ",") or matcher.env.exists(key))
    if not (_is_quality(library, key) or (is_extension(library, key) and after.startswith("file"))):
        return False
    is_general = is_indefinite(matcher, at) or (
        is_among(library, after, "things") and before not in ("and", ",")
    )
    return (is_general or (at == 1 and key.endswith("ed"))) and not matcher.env.exists(key)


def is_indefinite(matcher: Matcher, at: int) -> bool:
    """Whether "a" or "an" stands before the word, with only adjectives between."""
    library, keys, at = matcher.library, matcher.keys, at - 1
    while at > 0 and (is_among(library, keys[at], "adjective") or _is_quality(library, keys[at])):
        at -= 1
    return keys[at] in _INDEFINITE and not matcher.env.exists(matcher.words[at].text)


def is_participle(library: Library, key: str) -> bool:
    """Many names end in "ing", so only the verbs of the templates count."""
    is_past = key.endswith("ed") and not key.endswith("eed") and len(key) > 4
    is_present = key.endswith("ing") and library.is_plain_keyword(key)
    return (is_past or is_present) and not is_among(library, key, "usual")


def _is_quality(library: Library, key: str) -> bool:
    return is_among(library, key, "quality") or is_participle(library, key)


def _is_format(matcher: Matcher, at: int) -> bool:
    """As `tar.gz` and `.zip` are. `.env` is a usual name too."""
    first, *endings = matcher.keys[at].removeprefix(".tar").removeprefix("tar").split(".")
    is_packed = matcher.keys[at].lstrip(".").startswith("tar.")
    is_alone = matcher.keys[at - 1] in _INDEFINITE and matcher.keys[at + 1] in RESERVED
    is_said = is_packed or is_alone or matcher.keys[at + 1] in ("file", "archive")
    is_ending = not first and endings != ["env"] and all(is_extension(matcher.library, e) for e in endings)
    return is_said and is_ending


def narrowed(
    cls: type[_Kind], kind: str, fits: Callable[[Environment, _Kind], object], cost: int = 0
) -> SlotType:
    """The values of another type that pass a test. With a negative `cost`, they go before that type's."""

    def passes(env: Environment, value: Value) -> object:
        return isinstance(value, cls) and fits(env, value)

    return lambda matcher, at: (
        (end, own + cost, it) for end, own, it in matcher.read(kind, at) if passes(matcher.env, it)
    )


def where(kind: str, fits: Callable[[Matcher, int], object], cost: int = 0) -> SlotType:
    """Another type, but only at the words that pass a test."""
    return lambda matcher, at: (
        (end, own + cost, value) for end, own, value in matcher.read(kind, at) if fits(matcher, at)
    )


def _is_the_verb(matcher: Matcher, at: int) -> bool:
    """It comes first or after a lead-in. Before an article any keyword is one: "how to get a container"."""
    keys, library = matcher.keys, matcher.library
    if at == 0 and looks_like_verb(keys[0], library):
        return True
    has_article = keys[at + 1] in (*_INDEFINITE, "the", "my")
    return has_article and (at == 0 or keys[at - 1] in ("to", "i")) and library.is_plain_keyword(keys[at])


def word(matcher: Matcher, at: int) -> Iterator[Match]:
    """One word that is a name. Never with a leading dash, which a program would read as a flag."""
    if matcher.keys[at] in RESERVED or _is_the_verb(matcher, at):
        return
    is_format = is_extension(matcher.library, matcher.keys[at])  # a value in "turn it into a png"
    if (text := matcher.words[at].text) and text[0] != "-" and (is_format or not describes(matcher, at)):
        yield at + 1, VALUE_COST, text


def _is_identifier(_: Environment, text: str) -> bool:
    return (text[0].isalnum() or text[0] in "_@") and all(c.isalnum() or c in "_-.@:+/=" for c in text)


def text(matcher: Matcher, at: int) -> Iterator[Match]:
    key, before = matcher.keys[at], matcher.keys[at - 1]
    if key in (",", "\n"):
        return
    value = matcher.words[at].text
    if not key:
        is_folder = before == "including" and value in (".", "..")
        is_path = matcher.keys[max(at - 2, 0) : at] == ["files", "matching"] and "/*" in value
        if not (is_folder or is_path):
            yield at + 1, VALUE_COST - 4, _typed_text(matcher, at)
        return
    is_mentioned = before in ("word", "string", "letter")
    is_mentioned &= not (key in RESERVED and matcher.keys[at - 2] in ("a", "any"))
    is_synonym = " " in value  # several words, read as one
    if not (is_synonym or matcher.is_clipped(at)) and (is_mentioned or not _describes_text(matcher, at)):
        may_be_file = "." in value[1:-1] and not is_mentioned
        yield at + 1, VALUE_COST + 2 + 8 * may_be_file, _typed_text(matcher, at)


def _typed_text(matcher: Matcher, at: int) -> str:
    """The text, typed by the word before it: "the word host" is not in "localhost", nor "number 2" in 12."""
    value, before = matcher.words[at].text, matcher.keys[at - 1]
    if before in ("word", "words") or (before == "number" and value.isdecimal()):
        return WholeWord(value)
    is_described = before in ("a", "an", "my", "our") and len(value) > 1 and matcher.keys[at].isalpha()
    return Described(value) if is_described else value


def _describes_text(matcher: Matcher, at: int) -> bool:
    """Whether the word stands for a kind of text, as in "a vowel", "emails" and "without the header"."""
    key, before, library = matcher.keys[at], matcher.keys[at - 1], matcher.library
    is_definite = before in ("the", "its") and matcher.words[at].text.islower()
    return (
        key in RESERVED
        or is_among(library, key, "characters")
        or (before in _INDEFINITE and is_among(library, key, "character", "adjective"))
        or (before in (*_INDEFINITE, "every", "each", "any") and is_among(library, key, "class"))
        or (before not in ("text", "named", "called") and is_among(library, key, "classes"))
        or (
            is_definite
            and (library.is_plain_keyword(key) or matcher.keys[at - 3 : at - 1] == ["find", "all"])
        )
        or (at == 0 and key in library.keywords("words:wording.verb"))
        or (before == "text" and matcher.keys[at - 2] in _INDEFINITE and library.is_plain_keyword(key))
        or f"{before} {key}" in ("text file", "text files", "append output", "append result")
    )


def quoted(matcher: Matcher, at: int) -> Iterator[Match]:
    """Quoted text that isn't the name of a file, nor a variable in double quotes."""
    if matcher.keys[at] or ((text := matcher.words[at].text) and matcher.env.exists(text)):
        return
    if not _is_expanded(matcher, at):
        yield at + 1, VALUE_COST + 8 * ("." in text.rstrip(".") or "/" in text), text


def _is_no_glob(_: Environment, text: str) -> bool:
    """With a wildcard and nothing that only a regular expression has, text may be meant for files' names."""
    is_regex = ".*" in text or not set(text).isdisjoint("\\^$+|(")
    return set(text).isdisjoint("*?") or (is_regex and text[0] != "*")


def _is_no_file(matcher: Matcher, at: int) -> bool:
    """Not the bare name of a file, whose content may be meant."""
    is_bare = matcher.keys[at] and matcher.keys[at - 1] not in ("line", "text", "string", "entry")
    return not (is_bare and "." in matcher.keys[at] and matcher.env.exists(matcher.words[at].text))


def whole_word(matcher: Matcher, at: int) -> Iterator[Match]:
    for end, cost, value in matcher.texts("text", at):
        if value.replace("_", "").isalnum():
            yield end, cost - 1, WholeWord(value)


def _is_marker(matcher: Matcher, at: int) -> bool:
    """Text that may stand before "lines", as in "the ERROR lines": in capitals, or quoted."""
    text = matcher.words[at].text
    return not matcher.keys[at] or (text.isupper() and len(text) > 2 and not matcher.request.isupper())


def markers(matcher: Matcher, at: int) -> Iterator[Match]:
    """A plural of capitals or digits, as in "the TODOs" and "the 404s". Its value is the singular."""
    if matcher.keys[at].endswith("s") and (text := matcher.words[at].text).endswith("s"):
        one, library = text[:-1].removesuffix("'"), matcher.library
        is_kind = is_extension(library, one.lower()) or is_among(library, one.lower(), "acronym")
        if len(one) > 2 and (one.isupper() or one.isdecimal()) and not is_kind:
            yield at + 1, VALUE_COST, one


def _is_prose(_: Environment, text: str) -> bool:
    """Several words that couldn't be a missing file's name."""
    return " " in text.strip() and "." not in text.rstrip(".")[-6:] and not text.startswith(("/", "~", "."))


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


def message(matcher: Matcher, at: int) -> Iterator[Match]:
    """A `phrase`. Without quotes, what reads as a next step or a tail may as well be more of the message."""
    last = len(matcher.words)
    for end, cost, text in matcher.texts("phrase", at):
        joiners = matcher.read("words:words.joiner", end) if matcher.keys[at] else ()
        is_cut = matcher.keys[at] and any(matcher.read(f"words:frames.{t}", end) for t in ("setting", "here"))
        if is_cut or any(matcher.read("words:git.message-verb", start) for start, _, _ in joiners):
            ends = (end, cost, text), (last, cost, matcher.typed(at, last))
            yield matcher.env.either("Where does the message end?", *ends, code="message-end")
        else:
            yield end, cost, text


def _is_url(_: Environment, text: str) -> bool:
    scheme, separator, rest = text.partition("://")
    server = text.partition("/")[0].partition(":")[0]
    is_server = _is_host(server) and ("." in server or server == "localhost")
    return is_server or bool(separator and scheme.isalpha() and rest)


def _is_host(text: str) -> bool:
    return all(label.replace("-", "").replace("_", "").isalnum() for label in text.split("."))


def variable(matcher: Matcher, at: int) -> Iterator[Match]:
    for end, cost, value in matcher.texts("word", at):
        if (bare := value.removeprefix("$").strip("{}")).isidentifier() and bare.isascii():
            yield end, cost, bare


def _is_expanded(matcher: Matcher, at: int) -> bool:
    """Whether the word is a variable that is not in single quotes."""
    return is_variable(matcher.words[at].text) and matcher.request[matcher.words[at].start] != "'"


def extension(matcher: Matcher, at: int) -> Iterator[Match]:
    """`.txt`, `*.txt` or `txt`, without the dot."""
    if matcher.keys[at] not in RESERVED:
        value = matcher.words[at].text
        bare = value.removeprefix("*").removeprefix(".")
        library = matcher.library
        is_word = len(bare) > 4 and library.is_plain_keyword(bare)
        is_word = is_word or is_among(library, bare, "adjective", "manner") or is_participle(library, bare)
        if bare == value and is_word and not is_extension(library, bare.lower()):
            return  # "an uppercase extension", "a certain extension"
        if bare.replace(".", "").isalnum() and ("." not in bare or bare != value):
            yield at + 1, VALUE_COST, bare


def _is_dotted(matcher: Matcher, at: int) -> bool:
    return matcher.words[at].text.startswith(("*", "."))


def alternatives(matcher: Matcher, at: int) -> Iterator[Match]:
    """Texts joined by "or". After a mere comma, a bare word may start the next clause."""
    for end, cost, values in several("text", ("or",))(matcher, at):
        if len(listed(values)) == 1 or matcher.keys[end - 2] == "or" or not matcher.keys[end - 1].isalpha():
            yield end, cost, values


def several(kind: str, joiners: tuple[str, ...] = ("and",)) -> SlotType:
    """One value or more, with commas or a joining word between them."""

    def read(matcher: Matcher, at: int) -> Iterator[Match]:
        lists = {end: (cost, listed(value)) for end, cost, value in reversed(matcher.read(kind, at))}
        for end in filter(lists.__contains__, range(at + 1, len(matcher.keys))) if lists else ():
            cost, values = lists[end]
            yield end, cost, values
            following = end + (matcher.keys[end] == ",")
            following += matcher.keys[following] in joiners
            for later, more, value in matcher.read_past_filler(kind, following):
                if following > end or stand_apart(values[-1], value):
                    lists.setdefault(later, (cost + more, values + listed(value)))

    return read


def stand_apart(*values: Value) -> bool:
    """Whether values with only a space between them are a list: each is a number, or has an extension."""
    are_plain = (isinstance(value, int) or (isinstance(value, str) and "." in value[1:]) for value in values)
    return all(are_plain) and not only(Settled, *values)


SLOT_TYPES: dict[str, SlotType] = {
    "word": word,
    "name": narrowed(str, "word", _is_identifier),
    "existing-branch": narrowed(str, "name", is_branch, -3),
    "existing-remote": narrowed(str, "name", is_remote, -3),
    "deleted-path": narrowed(str, "word", is_deleted, -3),
    "names": several("name"),
    "url": narrowed(str, "word", _is_url, -3),
    "host": narrowed(str, "word", lambda _, text: _is_host(text.rpartition("@")[2]), -1),
    "variable": variable,
    "dollar-variable": where("variable", _is_expanded),
    "quoted-variable": where("dollar-variable", lambda matcher, at: not matcher.keys[at]),
    "extension": extension,
    "extensions": several("extension", ("and", "or")),
    "dot-extension": where("extension", _is_dotted),
    "known-extension": where(
        "extension", lambda m, at: _is_dotted(m, at) or is_extension(m.library, m.keys[at])
    ),
    "text": text,
    "texts": alternatives,
    "no-glob": narrowed(str, "text", _is_no_glob),
    "name-part": narrowed(str, "text", lambda _, text: text and set(text).isdisjoint("/*?{}")),
    "quoted-part": narrowed(str, "quoted", lambda _, text: text and "/" not in text),
    "loose-text": where("text", _is_no_file),
    "whole-word": whole_word,
    "marker": where("text", _is_marker),
    "markers": markers,
    "mark": mark,
    "quoted": quoted,
    "quoted-texts": several("quoted"),
    "prose": narrowed(str, "quoted", _is_prose, VALUE_COST),
    "phrase": phrase,
    "message": message,
}
