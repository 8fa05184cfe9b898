"""Tells whether a word of a request can be a path, and which."""

from ai_cli.shell.quoting import looks_remote
from ai_cli.translation.mapper.grammar.matcher import FILLER, Matcher
from ai_cli.translation.mapper.grammar.spelling import keyword_meant
from ai_cli.translation.mapper.slots.names import (
    RESERVED,
    describes,
    is_among,
    is_variable,
)

FOLDER_NOUNS = frozenset(("folder", "directory", "dir", "subfolder", "subdirectory"))
PLURAL_FOLDER_NOUNS = frozenset(("folders", "directories", "dirs", "subfolders", "subdirectories"))
PLURAL_NOUNS = PLURAL_FOLDER_NOUNS | {"files"}
_FILE_NOUNS = {"file", "files", "files/directories", "files/folders", "file/directory"}
NOT_NAMES = RESERVED | FOLDER_NOUNS | PLURAL_FOLDER_NOUNS | _FILE_NOUNS
WITHIN = ("in", "from", "inside", "under", "within")
_INTRODUCERS = FOLDER_NOUNS | {"file", "named", "called"}
_ABBREVIATIONS = ("i.e", "e.g", "ie", "eg", "etc", "viz", "vs", "a.k.a", "incl", "excl", "approx")
_LABEL_STARTS = ("my", "your", "in", "out", "input", "output", "some", "test", "dummy")
LONGEST_NAME = 8  # words


def is_glob(text: str) -> bool:
    return "*" in text or "?" in text


def has_braces(text: str) -> bool:
    """Whether a shell would take it for several paths, as it does `a{1..3}` and `{src,docs}`."""
    insides = (part.partition("}")[0] for part in text.split("{")[1:] if "}" in part)
    return any("," in inside or ".." in inside for inside in insides)


def looks_like_path(text: str) -> bool:
    if "://" in text or text.rstrip(".") in _ABBREVIATIONS or text.replace(".", "").isdecimal():
        return False
    return "/" in text or "." in text or text == "~"


def written(matcher: Matcher, at: int) -> str | None:
    """The word as a path, with the values of its variables. None if it can't be one."""
    if at >= len(matcher.words) or matcher.keys[at] == "," or not (text := matcher.words[at].text):
        return None
    exists = matcher.env.exists(text)
    if not exists:
        is_remote = ":/" in text or ("@" in text and ":" in text.partition("/")[0])
        is_time = " " in text and any(p.replace(":", "").isdecimal() for p in text.split() if ":" in p)
        is_several = matcher.keys[at] and has_braces(text)
        if is_remote or is_time or is_several or text.count(" ") >= LONGEST_NAME or describes(matcher, at):
            return None
        if text[0] == "~" and text.partition("/")[0] != "~":
            return text if matcher.keys[at - 1] in ("named", "called") else None
    if _is_local_lookalike(matcher, at, text):
        return f"./{text}"
    if "$" not in text or exists or matcher.request[matcher.words[at].start] == "'":
        return text
    variables = matcher.env.place.env
    parts = [(variables.get(p[1:].strip("{}")) or p) if is_variable(p) else p for p in text.split("/")]
    return None if any(part.startswith("$") for part in parts) else "/".join(parts)


def _is_local_lookalike(matcher: Matcher, at: int, text: str) -> bool:
    """Whether the word names something here, though as it stands it would mean home or `host:path`."""
    first, _, rest = text.partition("/")
    if first != "~":
        return looks_remote(text) and matcher.env.exists(first)
    is_quoted, is_here = not matcher.keys[at], matcher.env.exists(f"./{text}")
    if rest:
        return is_here and (is_quoted or not matcher.env.exists(text))
    before, last = matcher.keys[:at], matcher.keys[at - 1]
    if last in ("named", "called") or (before[:1] == ["rename"] and "in" not in before):
        return True
    if {*WITHIN, "into", "to", "of"}.intersection(before):
        return is_here and (is_quoted or last in _INTRODUCERS)
    return is_here or (is_quoted and last in _INTRODUCERS) or matcher.keys[at + 1] in WITHIN


def is_no_name(matcher: Matcher, at: int) -> bool:
    """Whether the word only shapes the sentence. "Other" and "a folder called stuff" are names."""
    key = matcher.keys[at]
    if key in ("stuff", "things", "other", "others") and at:
        is_capitalised = matcher.words[at].text.istitle() and matcher.keys[at + 1] in NOT_NAMES - PLURAL_NOUNS
        return not (is_capitalised or matcher.keys[at - 1] in ("named", "called"))
    return key in NOT_NAMES


def is_introduced(matcher: Matcher, at: int) -> bool:
    """Whether the word before says that this one is a name: "the file notes", but not "file permissions"."""
    before, key = matcher.keys[at - 1], matcher.keys[at]
    if before in FOLDER_NOUNS and is_among(matcher.library, key, "view"):
        return False
    if before == "file" or _follows_link_noun(matcher, at) or (before in FOLDER_NOUNS and key.endswith("ly")):
        return key not in matcher.library.vocabulary
    if before in ("tree", "trees", "folders", "directories") and key not in matcher.library.vocabulary:
        return not key.endswith(("ly", "ing", "ed", "wise"))
    return before in _INTRODUCERS or _is_listed_name(matcher, at)


def _follows_link_noun(matcher: Matcher, at: int) -> bool:
    """As in "the symlink current". A "link" alone may be a web page's, or the verb."""
    return at > 1 and (matcher.keys[at - 1] == "symlink" or matcher.keys[at - 2 : at] == ["symbolic", "link"])


def _is_listed_name(matcher: Matcher, at: int) -> bool:
    """As each name is in "the files foo, bar and baz" and "the folders src and bin"."""
    keys, library, first = matcher.keys, matcher.library, at
    while first > 2 and keys[first - 1] in (",", "and"):
        first -= 2 + (keys[first - 2] == ",")
    noun = first - 1 - (keys[first - 1] in ("named", "called"))
    if not (keys[noun] in PLURAL_NOUNS and keys[first + 1] in (",", "and")):
        return False
    return all(
        key not in library.vocabulary or len(key) == 1 or key in library.keywords("words:names.usual-name")
        for key in (keys[first], keys[at])
    ) and not keys[first].endswith(("ly", "ing", "ed"))


def is_labelled(name: str, labels: tuple[str, ...] = ("file", "dir", "folder", "subdir")) -> bool:
    """Whether the name says that it is a path, as `file2`, `src_dir` and `myfile` do."""
    if any(name == start + label for start in _LABEL_STARTS for label in labels):
        return True
    parts = name.rstrip("0123456789").split("_")
    return parts != [name] and not set(labels).isdisjoint(parts)


def is_misspelt_place(matcher: Matcher, at: int) -> bool:
    """As "trahs" is in "move a.txt to trahs", unless the user does want a folder of that name."""
    key, library = matcher.keys[at], matcher.library
    before = matcher.keys[at - 1 - (matcher.keys[at - 1] in FILLER)]
    if before not in (*WITHIN, "to", "into", "on", "onto") or key in library.vocabulary:
        return False
    places = ("trash", "clipboard", *library.keywords("words:names.home-folder"))
    near = {place: 0 for place in places if place[0] == key[:1] and abs(len(place) - len(key)) < 2}
    if not (near and (place := keyword_meant(key, near))) or matcher.env.exists(matcher.words[at].text):
        return False
    return matcher.env.either(f'Is "{key}" a name, or a typo for "{place}"?', True, False)
