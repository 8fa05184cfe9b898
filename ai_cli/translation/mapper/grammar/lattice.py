"""The other ways to read a request's words, as weighted edges over runs of them.

The matcher takes a side edge wherever a template can use it. Slot types read the words themselves, so
an edge that they must see is a path edge: it replaces its run before matching, and the search chooses
which to take. An edge changes keys and never text, so a name stays as typed.

To add a kind of edge, write a function that yields them and list it at the end of this file.
"""

from collections.abc import Callable, Container, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from ai_cli.translation.intent.words import Word, keys_of, split
from ai_cli.translation.mapper.grammar.library import Library
from ai_cli.translation.mapper.grammar.matcher import SideEdges
from ai_cli.translation.mapper.grammar.spelling import keyword_meant
from ai_cli.translation.mapper.grammar.verbs import gerund_of, plain_verb, plain_verbs
from ai_cli.translation.mapper.meaning.environment import Environment

_CERTAIN = -1000
_SYNONYM_COST = -3
_TYPO_COST = 60
_STAND_IN_COST = 2
_LEFT_OUT_COST = 13  # for each word, and more than free text pays, so that this keeps all its words
_MOST_TYPOS = 3  # more unknown words than this are names

_DASHES = ("-", "--", "\u2013", "\u2014")
_POSSESSIVES = ("'s", "\u2019s")
_BEFORE_PATH = ("in", "from", "of", "under", "inside", "into", "to")
_AFTER_LAST_ALL = (",", "and", "then", "to", "into", "in", "under", "from", "are", "is", "do", "does")
_BEFORE_NAME = ("named", "called", "word", "string", "containing")
_RELATIVES = ("that", "which", "who")
_PARTITIVES = ("of", "in", "from")
_BEFORE_PLURAL = ("all", "many", "list", "count")
_ENDS_NOUN = (*_BEFORE_PATH, "on", "for", "by", "with", "and", "this", "that", "a", "an", "current", "last")
_OFTEN_DOUBLED = (*_BEFORE_PATH, *_RELATIVES, "and", "with", "for", "all", "been", "after", "than")
_BEFORE_VERB = ("and", "then", "also", "that", "which")


class Edge(NamedTuple):
    """Reads the words from `start` up to `end` as `words`. For a side edge that is one word, or none."""

    start: int
    end: int
    words: list[Word]
    cost: int  # negative for a path edge that is taken by default
    note: str = ""  # for the user


Choices = dict[str, Edge]  # by a name that outlasts a rewrite of the sentence
EdgeKind = Callable[[list[Word], Library, Environment], Iterator[Edge]]


class Lattice(NamedTuple):
    paths: list[list[Word]]  # the words after each kind of path edge; the last has them all
    choices: Choices  # the path edges that could be switched


def build(words: list[Word], library: Library, env: Environment, switched: Container[str] = ()) -> Lattice:
    """Follows the cheapest path, except at the edges that are named in `switched`."""
    lattice = Lattice([], {})
    for kind in _PATH_EDGES:
        path, done = list[Word](), 0
        for edge in kind(words, library, env):
            name = " ".join(word.key for word in (*words[edge.start : edge.end], *edge.words))
            if (edge.cost < 0) != (name in switched):
                path += words[done : edge.start] + edge.words
                done = edge.end
            if edge.cost != _CERTAIN and name not in switched:
                lattice.choices[name] = edge
        words = path + words[done:]
        while words and words[-1].key == ",":
            words.pop()
        lattice.paths.append(words)
    return lattice


def side_edges(words: list[Word], library: Library, env: Environment) -> list[SideEdges]:
    """By the word at which they start. A word that names a file has none."""
    found: list[SideEdges] = [{} for _ in range(len(words) + 1)]
    for kind in _SIDE_EDGES:
        for start, end, read_as, cost, _ in kind(words, library, env):
            key = read_as[0].key if read_as else ""
            if end > start + 1 or not (key == words[start].key or env.exists(words[start].text)):
                found[start][key] = (end, cost)
    return found


def _edge(words: list[Word], start: int, end: int, keys: Sequence[str], cost: int, note: str = "") -> Edge:
    """Word for word if the keys are as many, so that a rephrasing can split them."""
    run = words[start:end]
    if len(run) != len(keys):
        run = [Word(" ".join(word.text for word in run), "", run[0].start, run[-1].end)] * len(keys)
    return Edge(
        start, end, [Word(w.text, key, w.start, w.end) for w, key in zip(run, keys, strict=True)], cost, note
    )


def _is_introduced(words: list[Word], at: int) -> bool:
    return at > 0 and words[at - 1].key in _BEFORE_NAME and not words[at].text.endswith((".", "?"))


def _punctuation(words: list[Word], library: Library, env: Environment) -> Iterator[Edge]:
    """Reads a dash, a colon or a full stop as a pause, and splits a name from its possessive."""
    for at, (text, key, start, end) in enumerate(words):
        if key in ("", ","):
            continue
        if text.endswith(_POSSESSIVES) and key not in library.vocabulary and len(keys_of(text)) == 1:
            bare, mark = text[:-2], "'s"
        elif text.endswith("`") and text[:-1].isalpha():
            bare, mark = text[:-1], ""
        elif text in _DASHES and not any(near.key[:1].isdecimal() for near in words[at - 1 : at + 2 : 2][1:]):
            bare, mark = "", ","
        elif text[-1] in ":.?!" and "@" not in text and text.rstrip(":.?!")[-1:] not in ("", "/"):
            bare, mark = text.rstrip(":.?!"), ","
        else:
            continue
        if not (env.exists(text) or _is_introduced(words, at)):
            parts = [word._replace(start=start + word.start, end=start + word.end) for word in split(bare)]
            yield Edge(at, at + 1, parts + [Word(mark, mark, start + len(bare), end)] * bool(mark), _CERTAIN)


def _ports(words: list[Word], library: Library, env: Environment) -> Iterator[Edge]:
    """Reads ":3000" as "port 3000"."""
    for at, (text, key, start, end) in enumerate(words):
        if key[:1] == ":" and key[1:].isdecimal() and not env.exists(text):
            parts = [Word(":", "port", start, start + 1), Word(text[1:], key[1:], start + 1, end)]
            yield Edge(at, at + 1, parts, _SYNONYM_COST)


def _doubled(words: list[Word], library: Library, env: Environment) -> Iterator[Edge]:
    """Reads a small word that was typed twice only once."""
    for at, (word, following) in enumerate(pairwise(words)):
        if word.key == following.key and word.key in _OFTEN_DOUBLED and not env.exists(word.text):
            yield Edge(at, at + 1, [], _SYNONYM_COST)


def _last_stop(words: list[Word], library: Library, env: Environment) -> Iterator[Edge]:
    """A full stop after a space ends the sentence, where no folder could stand."""
    if (
        len(words) > 3
        and words[-1].text == "."
        and words[-2].key not in (*_ENDS_NOUN, "", ",", "or", "except")
    ):
        yield Edge(len(words) - 1, len(words), [], _SYNONYM_COST)


def _typos(words: list[Word], library: Library, env: Environment) -> Iterator[Edge]:
    vocabulary, edges = library.word_counts, []
    for at, (text, key, _, _) in enumerate(words):
        is_unknown = (2 if at == 0 else 3) < len(key) < 20 and key not in vocabulary
        is_suspect = is_unknown and all(part.isalpha() for part in key.replace("-", "/").split("/"))
        if is_suspect and (keyword := keyword_meant(key, vocabulary)) and not env.exists(text):
            edges.append(_edge(words, at, at + 1, [keyword], _TYPO_COST, f'read "{text}" as "{keyword}"'))
    if len(edges) <= _MOST_TYPOS:
        yield from edges


def _verb_forms(words: list[Word], library: Library, env: Environment) -> Iterator[Edge]:
    return (_edge(words, at, at + 1, [verb], _CERTAIN) for at, verb in plain_verbs(words, library))


def _synonyms(words: list[Word], library: Library, env: Environment) -> Iterator[Edge]:
    """The longest at each word, from left to right."""
    keys, end = tuple(word.key for word in words), 0
    for at, key in enumerate(keys):
        phrases = library.phrases("synonyms", key) if at >= end else []
        phrase, meaning = next(((p, m) for p, m in phrases if keys[at : at + len(p)] == p), ((), []))
        if not phrase or _is_introduced(words, at) or _names_a_path(words, at, len(phrase), env):
            continue
        if at and keys[at - 1] in _BEFORE_PATH and meaning[:1] == ["to"]:
            continue  # a name must stand between the two, whether or not it exists
        if (
            at
            and len(phrase) == 1
            and len(key) <= 3
            and key.isalpha()
            and keys[at + 1 : at + 2] == ("files",)
        ):
            continue  # "img files" end in .img
        # "In all" means "in total", but not in "in all .py files".
        following = keys[at + len(phrase) :]
        if not (phrase[-1] == "all" and following and following[0] not in _AFTER_LAST_ALL):
            end = at + len(phrase)
            yield _edge(words, at, end, meaning, _SYNONYM_COST)


def _names_a_path(words: list[Word], at: int, length: int, env: Environment) -> bool:
    """Whether the phrase would swallow a name, as "out to" would in "the files in out to old"."""
    may_be_name = length == 1 or (at > 0 and words[at - 1].key in _BEFORE_PATH)
    return may_be_name and env.exists(words[at].text)


def _stand_ins(words: list[Word], library: Library, env: Environment) -> Iterator[Edge]:
    keys = tuple(word.key for word in words)
    for at, key in enumerate(keys):
        for phrase, meanings in reversed(library.phrases("stand-ins", key)):
            end = at + len(phrase)
            # "A, that is, b" is not "a, b".
            is_here = keys[at:end] == phrase and not (
                phrase[1:] and _names_a_path(words, at, len(phrase), env)
            )
            if is_here and not (phrase[-1] == "is" and keys[end : end + 1] in ((",",), ())):
                for meaning in meanings:
                    cost = _STAND_IN_COST if meaning else _LEFT_OUT_COST * len(phrase)
                    yield _edge(words, at, end, meaning.split(), cost)


def _inflections(words: list[Word], library: Library, env: Environment) -> Iterator[Edge]:
    """Stand-ins that follow from grammar."""
    keys = [word.key for word in words]
    for at, key in enumerate(keys):
        before = keys[at - 1] if at else ""
        if before in _BEFORE_VERB and key.endswith("s"):  # "a command that prints", "and switches to it"
            yield _edge(words, at, at + 1, [plain_verb(key, library)], _STAND_IN_COST)
        if key in _PARTITIVES and before in library.keywords("words:wording_stand-ins.part"):
            yield from (_edge(words, at, at + 1, [other], _STAND_IN_COST) for other in _PARTITIVES)
        if key in _RELATIVES and at + 1 < len(keys) and (gerund := gerund_of(keys[at + 1], library)):
            yield _edge(words, at, at + 2, [gerund], _STAND_IN_COST)  # "that contains" is "containing"


def _plurals(words: list[Word], library: Library, env: Environment) -> Iterator[Edge]:
    """A singular where only several can be meant: "all docker image", "how many file"."""
    for at, (_, key, _, _) in enumerate(words):
        before = [word.key for word in words[max(at - 3, 0) : at]]
        while before and before[-1] not in _BEFORE_PLURAL and before[-1] not in _ENDS_NOUN:
            before.pop()
        if before and before[-1] in _BEFORE_PLURAL:
            forms = (key + "s", key + "es", key[:-1] + "ies")
            plurals = (form for form in forms if form in library.keywords("words:wording.plural-noun"))
            yield from (_edge(words, at, at + 1, [plural], _STAND_IN_COST) for plural in plurals)


# Each kind reads the path that those before it leave. Its edges come in order, and don't overlap.
_PATH_EDGES: tuple[EdgeKind, ...] = (
    _punctuation,
    _ports,
    _doubled,
    _last_stop,
    _typos,
    _verb_forms,
    _synonyms,
)
_SIDE_EDGES: tuple[EdgeKind, ...] = (_stand_ins, _inflections, _plurals)
