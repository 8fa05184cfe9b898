"""What a request's words say of files: which it names, which it spares, and whether it only looks."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from glob import iglob

from ai_cli.intent.words import Word, split
from ai_cli.records import Place

NAME = re.compile(
    r"(?<![\w/.~:@*$\\-])(?:(?:~|\.\.?)?(?:/[\w.+-]+)+|[\w-]{2,}(?:/[\w.-]+)*\.[a-z]\w{0,3}(?:\.\w+)*)\b(?![*?/])"
)
_POLITE = (
    r"(?:(?:please|just|now|also|only|first|quickly|kindly|ok|okay|hey|,|(?:can|could|would|will) you|can i"
    r"|i (?:want|need|would like) to|let (?:me|us)|help me|go and) )*"
)
_SHOWS = r"show|list|print|display|count|find|search|how many|what|which|calculate"
_ASKS = (
    r"tell|see|view|read|look|peek|inspect|examine|review|preview|check(?! out| in\b)|verify|compare|diff"
    r"|grep|locate|explain|describe|summari[sz]e|know|is|are|does|did|do i|has|have i|was|were"
    r"|where|who|why|when|whether|how (?:big|large|long|old|much|often)|cat|output|do (?:we|you)|any idea"
    r"|(?:i )?wonder|(?:have|take|give me) a (?:quick )?(?:look|peek|glance)"
    r"|(?:get|give me) (?:the|a) (?:size|number|count|list|length|content|name|summary|overview|total)"
)
_ARRANGES = r"sort|sorted|order|sum|total|group|rank|number|say|report"
_CHANGES = (
    r"add|append|archive|back|change|chmod|chown|clean|clear|compress|convert|copy|create|delete|drop|edit"
    r"|empty|erase|extract|fix|free|get rid|install|kill|make|move|purge|put|remove|rename|replace|reset|run"
    r"|save|set|stop|store|touch|trash|truncate|update|wipe|write|zip"
)
_ASKS_FOR_A_CHANGE = (
    r"\bhow (?:to|do|can|should|would|i)\b|\b(?:way|command|one-liner"
    r"|script) (?:to|that|for|which|will|would)\b"
    r"|\bi (?:run|type|use|do)\b|\bin place\b|\beditor\b"
    r"|\b(?:sav|stor|writ|delet|remov|replac|renam|mov|copy|creat|append|putt|kill)ing\b"
)
_STARTS_A_THING = (
    r"(?:the|an?|its|their|my|all|any|each|every|those|these|that|not|no|except|excluding|including|with"
    r"|without|in|by|of|for|if|how|as|from|\d\S*|\S*[./*]\S*)(?: |$)"
)
_HAS_AN_OBJECT = r"\S+ (?:the|all|each|every|any|an?|those|these|\S*[./*])|.*\b(?:it|them|em|ones)\b"
_JOINS = ("and", "then", ",", "but", "&&", "afterwards", "before", "after")
_SPARING = (
    r"(?:except(?:ing)?|exclud(?:e|ing)|other than|(?:apart|aside) from|but(?: not)?|besides|minus|not"
    r"|save for|with the exception of|skip(?:ping)?|ignor(?:e|ing)|spar(?:e|ing)|leav(?:e|ing) out"
    r"|instead of|rather than|without|outside(?: of)?|(?:files?|everything|all) save"
    r"|(?:without|not|never) (?:touch|chang|modify|edit|alter|overwrit)(?:e|ing)?"
    r"|(?P<kept>keep(?:ing)?|leav(?:e|ing)|preserv(?:e|ing)|retain(?:ing)?"
    r"|(?:without|not|never) (?:delet|remov)(?:e|ing)))"
)
_STAYS = (
    r"(?:(?:must|should|has to|needs to|is to) (?:stay|remain|survive"
    r"|be (?:kept|spared|left))|stays|excepted)"
    r"(?: ,| alone| untouched| unchanged| intact| as|$)"
)
_BEFORE_A_NAME = """the my our for in inside under from those anything everything what whatever is any
    all that one ones file files folder folders directory named called ending with"""
_AFTER_A_NAME = ("file", "files", "folder", "directory", "ones", "one")
_UNCHANGED = ("alone", "untouched", "unchanged", "intact", "as")
_SELECTS = (
    r"\b(?:all|every\w*|any\w*|each|files|folders|directories|ones|those|these|them|others?|rest|than|listed"
    r"|lists|except|duplicates?|copies|backups?|like|same|similar|beside|next|its|their|whatever|matching"
    r"|points?|target|generated|output|leftovers?|junk|and (?:the|my|our))\b|[*?]"
)
_KEEPS_ITS_FILES = (
    r"copy|duplicate|back up|backup|append|create|touch|rename|move|sort|compress|zip|archive|convert|extract"
    r"|unzip|unpack|edit|open"
)


class Wishes:
    """Of a request and its follow-ups, oldest first."""

    def __init__(self, requests: Sequence[str], place: Place) -> None:
        self._place = place
        self._parts = [split(request) for request in requests]
        self._words = [word for part in self._parts for word in (*part, Word(",", ",", 0, 0))][:-1]
        self.text = _as_text(self._words)

    def resolved(self, name: str) -> str:
        """As the effects write a path that is not followed."""
        if name.partition("/")[0] == "~":
            name = self._place.env.get("HOME", "~") + name[1:]
        folder, last = os.path.split(os.path.normpath(os.path.join(self._place.cwd, name)))
        return os.path.join(os.path.realpath(folder), last)

    def exists(self, name: str) -> bool:
        return bool(name) and "\0" not in name and os.path.lexists(self.resolved(name))

    @cached_property
    def named(self) -> list[str]:
        """Each file or folder that is plainly named, whether or not it exists."""
        return [name for at in range(len(self._words)) if (name := self._name_at(at))]

    @property
    def files(self) -> list[str]:
        """Those of them that exist, and can't be a plain word."""
        return [name for name in self.named if not name.isalpha() and self.exists(name) and name.strip("./~")]

    def _name_at(self, at: int) -> str:
        word = self._words[at]
        if name := self._spaced_name(self._words[at:]):
            return name
        name = word.text if self.exists(word.text) else word.text.removesuffix("'s")
        if not self.exists(name):
            return name if re.fullmatch(r"[\w~./-]*\w\.[a-z]\w{0,3}", name) else ""
        # "Build" and "the tests" may only happen to be a folder's name too.
        is_plain_word = name.isalpha() and not word.quoted and os.path.isdir(self.resolved(name))
        is_called_folder = self._key(at + 1) in ("folder", "directory")
        return "" if is_plain_word and not is_called_folder and self._key(at - 1) in ("\n", "the") else name

    def _key(self, at: int) -> str:
        return self._words[at].key if 0 <= at < len(self._words) else "\n"

    def names_after(self, *keys: str) -> list[str]:
        found = []
        for at in (at for at, word in enumerate(self._words, 1) if word.key in keys):
            while self._key(at) in ("the", "a", "new", "file", "folder", "named", "called"):
                at += 1
            found += [self._name_at(at) or self._words[at].text] if at < len(self._words) else []
        return found

    @property
    def selects_others(self) -> bool:
        """Whether it may mean files that it doesn't name."""
        return re.search(_SELECTS, self.text) is not None

    @cached_property
    def is_confined(self) -> bool:
        """Whether it is about one folder's content alone, as "delete all logs in docs" is."""
        places = [name for name in self.names_after("in", "inside", "under") if name in self.named]
        compares = re.search(r"\b(?:that|which|already|also|not|and|here|listed|found|present)\b", self.text)
        return bool(places) and all(os.path.isdir(self.resolved(name)) for name in places) and not compares

    def mentions(self, path: str) -> bool:
        """Whether a plain word describes the path: its stem, its extension or one of its folders."""
        parts = re.split(r"[/._ -]", os.path.relpath(path, self._place.cwd).lower())
        words = {word.key.removesuffix("s") for word in self._words if word.key.isalnum()}
        return any(len(part) > 1 and part.removesuffix("s") in words for part in parts)

    @cached_property
    def only_looks(self) -> bool:
        clauses = list(self._clauses())
        if not clauses or not re.match(rf"{_POLITE}(?:{_SHOWS}|{_ASKS})s?\b", clauses[0]):
            return False
        return not re.search(_ASKS_FOR_A_CHANGE, self.text) and all(map(self._goes_on_looking, clauses[1:]))

    @property
    def only_shows(self) -> bool:
        """Surer than `only_looks`: "check the types" may well write a cache."""
        return (
            self.only_looks and re.match(rf"{_POLITE}(?:{_SHOWS}|tell|see|view)s?\b", self.text) is not None
        )

    def _goes_on_looking(self, clause: str) -> bool:
        clause = re.sub(f"^{_POLITE}", "", clause + " ").strip()
        if re.match(rf"(?:{_SHOWS}|{_ASKS}|{_ARRANGES})\b|{_STARTS_A_THING}|$", clause):
            return True
        # Else it is more of the same: "and tidy", "nicely formatted".
        return not re.match(rf"(?!empty$)(?:{_CHANGES})\b|{_HAS_AN_OBJECT}", clause)

    def _clauses(self) -> Iterator[str]:
        text = re.sub(f"^{_POLITE}", "", self.text)
        joins = "|".join(_JOINS)
        yield from filter(None, map(str.strip, re.split(rf"(?<!\S)(?:{joins})(?!\S)", text)))

    @property
    def keeps_its_files(self) -> bool:
        """Whether it is one order, such as "copy" or "rename", that no mere deletion carries out."""
        is_one = len(list(self._clauses())) == 1 and not re.search(r"\b(?:trash|bin|away|null)\b", self.text)
        return is_one and re.match(rf"{_POLITE}(?:{_KEEPS_ITS_FILES})\b", self.text) is not None

    @property
    def keeps_originals(self) -> bool:
        keeping = r"(?:keep(?:ing)?|leav(?:e|ing)|(?:without|not) (?:delet|remov)(?:e|ing))"
        wish = rf"(?<!not )(?<!without )\b{keeping} (?:the )?originals?(?: files?)?(?: ,| and| in| intact|$)"
        return re.search(wish, self.text) is not None

    @cached_property
    def source(self) -> str:
        """The `a` of "copy a to b"."""
        is_copy = re.fullmatch(
            rf"{_POLITE}(?:copy|append|back up) \S+ (?:to|into|over|onto|as) \S+", self.text
        )
        return self.named[0] if is_copy and len(set(self.named)) == 2 else ""

    @cached_property
    def spared(self) -> dict[str, bool]:
        """Names and globs that are excepted, each with whether it may be changed so long as it stays."""
        found: dict[str, bool] = {}
        for words in self._parts:
            here, places = self._spared_in(words)
            # A name that is also asked about, now or in a follow-up, is no exception.
            others = {word.text.rstrip("/") for at, word in enumerate(words) if at not in places}
            found = {
                name: kept
                for name, kept in (found | here).items()
                if name not in others or (kept and name in here)
            }
        return found

    def _spared_in(self, words: list[Word]) -> tuple[dict[str, bool], set[int]]:
        """Also gives the places of the words that name them."""
        found: dict[str, bool] = {}
        places: set[int] = set()
        keys = [word.key for word in words] + ["\n", "\n"]
        for start, word in enumerate(words):
            if self.exists(word.text) and re.match(_STAYS, _as_text(words[start + 1 : start + 5])):
                found[word.text.rstrip("/")] = False
                places.add(start)
            lead = re.search(rf"(?<!\S)(?<!not ){_SPARING}$", _as_text(words[max(start - 5, 0) : start]))
            at = start
            while lead:
                while keys[at] in _BEFORE_A_NAME.split() and not self._spaced_name(words[at:]):
                    at += 1
                name = self._spaced_name(words[at:]) or (
                    at < len(words) and self._as_spared(words[at], keys[at + 1])
                )
                if not name:
                    break
                end = at + (1 if words[at].quoted else name.count(" ") + 1)
                places.update(range(at, end))
                at = end + (keys[end] in _AFTER_A_NAME)
                found[name] = bool(lead["kept"]) and keys[at] not in _UNCHANGED
                if keys[at] not in (",", "and", "or", "nor"):
                    break
                at += 1 + (keys[at + 1] in ("and", "or"))
        return found, places

    def _spaced_name(self, words: list[Word]) -> str:
        """The existing file that the first few of these words name together."""
        names = (" ".join(word.text for word in words[:count]) for count in range(min(len(words), 5), 1, -1))
        return next(filter(self.exists, names), "")

    def _as_spared(self, word: Word, following: str) -> str:
        text = word.text.rstrip("/")
        if word.key in ("hidden", "dotfiles"):
            return ".*"
        if self.exists(text) or "*" in text or re.fullmatch(r"[\w./-]*\w\.[a-z]\w*", text):
            return text
        if re.fullmatch(r"\.\w+", text):
            return f"*{text}"
        # "The md files" or "the pdfs", if there are any.
        ending = text if following in ("files", "ones") else text.removesuffix("s")
        globs = (f"{depth}*.{ending}" for depth in ("", "*/") if ending.isalnum())
        return f"*.{ending}" if any(next(iglob(each, root_dir=self._place.cwd), "") for each in globs) else ""


def _as_text(words: Sequence[Word]) -> str:
    """In lower case, with a stand-in for what is quoted, since that is no order."""
    return " ".join(word.key or ("*" if "*" in word.text else "./quoted") for word in words)
