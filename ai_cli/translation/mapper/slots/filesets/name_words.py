"""Files that are told by a word of their names: "the WhatsApp images", "except the Docker one"."""

from collections.abc import Iterator

from ai_cli.translation.mapper.grammar.matcher import VALUE_COST, Match, Matcher, SlotType
from ai_cli.translation.mapper.meaning.selection import Test
from ai_cli.translation.mapper.meaning.values import Term, WholeWord
from ai_cli.translation.mapper.slots.filesets.narrowing import test_of
from ai_cli.translation.mapper.slots.loose_names import words_of
from ai_cli.translation.mapper.slots.names import RESERVED

_COST = 2 * VALUE_COST  # any other meaning of the word goes first
_NOUNS = ("files", "ones", "one", "stuff")


def name_word(matcher: Matcher, at: int) -> Iterator[Match[Term]]:
    """A word that the names of some files here have. One of the patterns' own needs a capital."""
    key, env = matcher.keys[at], matcher.env
    if key in RESERVED or not key.isalpha() or len(key) < 2 or env.is_changed:
        return
    is_marked = at and not matcher.words[at].text.islower()
    if key in matcher.library.vocabulary and not (is_marked or (at and env.is_inbox("."))):
        return
    names = [name for name in env.names_in(".") if key in name.lower() and env.is_file(name)]
    have_word = [key in (word.strip("0123456789") for word in words_of(name)) for name in names]
    if any(have_word) and not env.is_folder(matcher.words[at].text):
        yield at + 1, _COST, Term("iname *{word}*", {"word": key if all(have_word) else WholeWord(key)})


def before_noun(matcher: Matcher, at: int) -> Iterator[Match[Term]]:
    """The folder is looked at only if a noun for files follows, and the word is no kind itself."""
    if not matcher.keys[at].isalpha() or matcher.keys[at] in RESERVED:
        return
    furthest = matcher.furthest
    has_noun = matcher.keys[at + 1] in _NOUNS or matcher.read("any-kind-noun", at + 1)
    is_other = has_noun and (matcher.read("any-kind", at) or matcher.read("words:selection.no-name-word", at))
    matcher.furthest = furthest  # looking ahead is no sign that the words were understood
    if has_noun and not is_other:
        yield from name_word(matcher, at)


def spared(matcher: Matcher, at: int) -> Iterator[Match[list[Test]]]:
    """After "except", the word needs no noun."""
    for end, cost, term in name_word(matcher, at):
        if not matcher.read("terms:selection.adjective", at):
            yield end, cost + VALUE_COST, [test_of(term)]
            if matcher.keys[end] in ("one", "ones", "installer", "file"):
                yield end + 1, cost, [test_of(term)]


SLOT_TYPES: dict[str, SlotType] = {"word-in-names": name_word}
