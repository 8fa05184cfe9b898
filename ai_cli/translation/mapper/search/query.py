"""A request as the search sees it: its terms, its values, and how much each word weighs."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ai_cli.translation.intent.words import split
from ai_cli.translation.mapper.grammar import lattice
from ai_cli.translation.mapper.grammar.library import Library
from ai_cli.translation.mapper.grammar.matcher import FILLER, Matcher
from ai_cli.translation.mapper.grammar.spelling import keyword_meant
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.plan import Earlier
from ai_cli.translation.mapper.meaning.selection import Selection
from ai_cli.translation.mapper.meaning.values import Implied, Path, Value, listed
from ai_cli.translation.mapper.search.terms import ending_of, parts_of, terms_of
from ai_cli.translation.mapper.slot_types import SLOT_TYPES
from ai_cli.translation.mapper.slots.loose_names import file_kinds
from ai_cli.translation.mapper.slots.names import RESERVED, is_among, is_extension, is_indefinite

EVERY = frozenset(("all", "every", "each"))
_VALUE_WEIGHT = 4.0
_UNKNOWN_WEIGHT = 2.0  # of a word that may be a name
_SMALL_WEIGHT = 0.2  # of a word such as "to", which only tells which slot a value is for
_SOME_DOUBT, _MUCH_DOUBT = 1.2, 3.0
_HINT_SHARE = 0.6  # of a term's weight, where only a value's look suggests it
_NO_NAME_ENDINGS = ("ly", "ing", "ed", "tion", "tions", "able", "ive", "ous", "ful", "ness", "ment")


def positions(words: int) -> list[int]:
    return [at for at in range(words.bit_length()) if words >> at & 1]


class Unnamed(NamedTuple):
    """The words for a file of some kind, such as "a pdf" or "a video"."""

    start: int
    end: int
    ending: str


class Query:
    """Sets of words are bit masks."""

    def __init__(self, request: str, library: Library, env: Environment) -> None:
        self.library = library
        self.words = words = lattice.build(split(request), library, env).paths[0] or split(request)
        self.matcher = Matcher(request, words, library.only(""), SLOT_TYPES, env, Earlier())
        self.keys = self.matcher.keys
        self.start = max((end for end, _, _ in self.matcher.read("words:words.opening", 0)), default=0)
        self.end = next(filter(self._is_closing, range(self.start + 1, len(words))), len(words))
        self.terms: list[list[str]] = [[] for _ in words]
        self.weights = [0.0] * len(words)
        self.wanted: dict[str, float] = {}  # each term's weight, in the order of the words
        self.places: dict[str, list[tuple[int, int]]] = {}  # the runs of words that have a term, or a key
        self.values = 0  # the words that look like values
        self.unknown = 0  # the words that no operation has
        self.endings: list[str] = []  # of the files that it speaks of
        self.new_endings: list[str] = []  # of those that are to be made
        self.corrected: dict[int, str] = {}
        self.meant = [self._meant(at) if self.start <= at < self.end else "" for at in range(len(words))]
        self._read_terms()
        for at in range(self.start, self.end):
            self._weigh(at)
        self.unnamed = next(self._unnamed_files(), None)
        if self.unnamed:
            self.wanted.setdefault("file", library.term("file").weight)

    def _unnamed_files(self) -> Iterator[Unnamed]:
        making = ("to", "into", "as", *self.library.keywords("words:words.create"))
        for at in range(self.start + 1, self.end):
            is_given = self.keys[at] in ("a", "an") and self.keys[at - 1] not in making
            for end, globs in file_kinds(self.matcher, at + 1) if is_given else ():
                if self.keys[end] in RESERVED - {"named", "called"}:
                    endings = (glob[1:] for glob in globs if glob.startswith("*."))
                    yield from (Unnamed(at, end, it) for it in endings if it not in self.new_endings)

    def _is_closing(self, at: int) -> bool:
        return any(end == len(self.words) for end, _, _ in self.matcher.read("words:words.closing", at))

    def _read_terms(self) -> None:
        for start, end, term in terms_of(self.meant, self.library.same):
            if weight := self.library.term(term).weight:
                self.wanted[term] = weight
                self.places.setdefault(term, []).append((start, end))
                for at in range(start, end):
                    self.terms[at].append(term)
                    self.weights[at] = max(self.weights[at], weight / (end - start))
            else:
                self.unknown |= 1 << start

    def _meant(self, at: int) -> str:
        """A program in backticks counts as a word. One that no operation has may be slang or a typo."""
        text, key, start, _ = self.words[at]
        if not key:
            return text if self.matcher.request[start] == "`" else ""
        if key[:1] == "-" and key.lstrip("-")[2:].isalpha():  # "-mtime" says what "mtime" does
            return key.lstrip("-")
        is_known = all(self.library.term(term).weight for _, _, term in terms_of([key], self.library.same))
        if is_known or self.keys[at - 1] in ("named", "called") or self.matcher.env.exists(text):
            return key
        for phrase, meaning in self.library.phrases("synonyms", key):
            if phrase == (key,):
                return "-".join(meaning)
        may_be_typo = len(key) > 3 and text.isalpha() and key not in self.library.usual_names
        meant = keyword_meant(key, self.library.word_counts) if may_be_typo else None
        if meant and any(terms_of([meant], self.library.same)):  # as "was", "wash" would go unread unsaid
            self.corrected[at] = meant
        return self.corrected.get(at, key)

    def _weigh(self, at: int) -> None:
        text, key = self.words[at][:2]
        if key in FILLER or key == "'s":
            return
        self.places.setdefault(f"={key}", []).append((at, at + 1))
        is_unknown = self.unknown >> at & 1
        is_odd = not parts_of(key and self.meant[at]) and any(
            character.isalnum() or character in "*~." for character in text
        )
        is_file = key not in RESERVED and key != "/" and self.matcher.env.exists(text)
        is_word = key.isalpha() and (key.endswith(_NO_NAME_ENDINGS) or is_indefinite(self.matcher, at))
        if is_odd or is_file or self.keys[at - 1] in ("named", "called") or (is_unknown and not is_word):
            self.values |= 1 << at
        if is_unknown or self.values >> at & 1:
            self.weights[at] = max(self.weights[at], _VALUE_WEIGHT)
        if is_unknown:  # it matches nothing, and makes the request less like anything
            self.wanted[f"?{key}"] = _UNKNOWN_WEIGHT if self.values >> at & 1 else _VALUE_WEIGHT
        self.weights[at] = self.weights[at] or _SMALL_WEIGHT
        ending = ending_of(text.lower()) if "://" not in text else ""
        if ending or (key and is_extension(self.library, key) and key not in ("txt", "log", "c")):
            before = self.keys[at - 1 - (self.keys[at - 1] in FILLER)]
            (self.new_endings if before in ("to", "into", "as") else self.endings).append(ending or f".{key}")
        for _, _, term in terms_of(self._hints(at, ending), self.library.same):
            if weight := self.library.term(term).weight:
                self.wanted.setdefault(term, weight * _HINT_SHARE)
                self.terms[at] += [term] * (key == ending == f".{term}")  # ".sh" says what "sh" does

    def _hints(self, at: int, ending: str) -> list[str]:
        """What a value says of the operation."""
        text = self.words[at].text
        if "://" in text:
            return ["url"]
        if ending and is_extension(self.library, ending.rpartition(".")[2]):
            return ["file"] if ending == ".txt" else ["file", *ending[1:].split(".")]
        if self.values >> at & 1 and self.matcher.env.is_folder(text):
            return ["folder"]
        return ["remote"] if "@" in text else []

    def weight(self, words: int) -> float:
        return sum(weight for at, weight in enumerate(self.weights) if words >> at & 1)

    def share(self, words: Iterable[int]) -> float:
        """Of the whole request's weight."""
        return sum(self.weights[at] for at in words) / (sum(self.weights) or 1)

    def is_bare(self, at: int) -> bool:
        """Whether only its place in a sentence could make the word a value."""
        is_marked = self.keys[at - 1] in ("named", "called") or not self.words[at].text.isalpha()
        return self.keys[at].isalpha() and not (is_marked or self.matcher.env.exists(self.words[at].text))

    def doubt(self, at: int, end: int, value: Value, is_open: bool) -> float | None:
        """About taking these words for this value; None if they are plainly words of the sentence.

        A slot that `is_open` takes any name, so it says nothing that it takes this one.
        """
        marked, exists = (self.values >> at & (1 << end - at) - 1).bit_count(), self.matcher.env.exists
        if isinstance(value, Selection):
            if any(root.isalpha() and not exists(root) for root in value.folders):
                return None
            if any(map(self._names_one_file, range(at, end))):
                return _MUCH_DOUBT  # that file is likelier than all of its name
            return 0 if marked or value.tests or value.order else _SOME_DOUBT
        items = listed(value)
        if all(isinstance(it, Implied) or not isinstance(it, str) for it in items):
            return None if self.keys[at] == "one" else 0
        if not self.keys[at] or all(isinstance(it, Path) and exists(it) for it in items):
            return 0
        is_kind = isinstance(items[0], Path) or (is_open and self.keys[end] in ("file", "files"))
        if is_kind and is_extension(self.library, self.keys[at].removeprefix(".")):
            return None
        if marked < (end - at if " " in str(items[0]) else len(items)):
            is_name = end == at + 1 and self.keys[at] in self.library.usual_names
            if is_name and not is_indefinite(self.matcher, at):
                return _SOME_DOUBT
            is_labelled = is_among(self.library, self.keys[at - 1], "thing") and self.keys[end] == "\n"
            return _MUCH_DOUBT if is_labelled and end == at + 1 and "a" not in self.keys else None
        return sum(self._doubt_of_word(n, items[0], is_open) for n in range(at, end) if self.values >> n & 1)

    def _names_one_file(self, at: int) -> bool:
        key = self.keys[at]
        return (
            bool(ending_of(key))
            and key[0].isalnum()
            and "*" not in key
            and self.keys[at - 1] not in RESERVED - {"of", "the"}
        )

    def _doubt_of_word(self, at: int, value: Value, is_open: bool) -> float:
        key, ending = self.keys[at], ending_of(self.keys[at]).rpartition(".")[2]
        if self.is_bare(at):  # "the kitchen" is no name, though "the kitchen folder" has one
            is_noun = self.keys[at - 1] in FILLER and not is_among(self.library, self.keys[at + 1], "thing")
            is_format = is_open and is_extension(self.library, key)
            return _MUCH_DOUBT if is_noun or is_format else _SOME_DOUBT * (is_open or isinstance(value, Path))
        if is_open:
            is_other = (
                key.isdecimal() or "://" in key or key[:1] in "/~" or is_extension(self.library, ending)
            )
            return _MUCH_DOUBT * bool(key and is_other)
        is_odd = key.isdecimal() or (ending and not is_extension(self.library, ending))
        return _SOME_DOUBT * bool(isinstance(value, Path) and is_odd)

    def has_plural(self) -> bool:
        words = (key for key in self.keys if key not in RESERVED or key in EVERY)
        return any(key in EVERY or key.endswith("s") or "*" in key or key.startswith(".") for key in words)

    def content(self) -> list[int]:
        """The words that a choice must account for, or list as unread."""
        return [
            at
            for at, weight in enumerate(self.weights)
            if weight > _SMALL_WEIGHT and self.keys[at] not in FILLER
        ]
