"""What a request's words say of files: which it names, which it spares, and whether it only looks."""

import os
import re
from collections.abc import Sequence
from functools import cached_property
from glob import iglob

from ai_cli.core.records import Place, Proposal
from ai_cli.translation.intent.words import Word, split
from ai_cli.translation.mapper import translate

NAME = re.compile(
    r"(?<![\w/.~:@*$\\-])(?:(?:~|\.\.?)?(?:/[\w.+-]+)+|[\w-]{2,}(?:/[\w.-]+)*\.[a-z]\w{0,3}(?:\.\w+)*)\b(?![*?/])"
)
_POLITE = (
    r"(?:(?:please|just|now|also|only|first|quickly|kindly|ok|okay|so|hey|,"
    r"|(?:can|could|would|will) you|can i"
    r"|i (?:want|need|would like) to|let (?:me|us)|help me|go and|if so) )*"
)
_SHOWS = r"show|list|print|display|count|find|search|how many|what|which|calculate"
_FACT = r"(?:size|number|count|list|length|content|name|summary|overview|gist|total|difference)s?"
_ASKS = (
    r"tell|see|view|read|look|peek|inspect|examine|review|preview|check(?! out| in\b)|verify|compare|diff"
    r"|grep|locate|explain|describe|summari[sz]e|know|is|are|does|did|do i|has|have i|was|were"
    r"|where|who|why|when|whether|how (?:big|large|long|old|much|often)|cat|output|do (?:we|you)|any idea"
    r"|eyeball|tally|scan|skim|browse|glance|audit|analy[sz]e|assess|measure|estimate|determine|identify|spot"
    r"|(?:figure|work) out|enumerate|proofread|investigate|confirm|remind me|report|should i|am i"
    r"|(?:i (?:am |was )?)?(?:wonder(?:ing)?|curious|not sure)"
    r"|(?:have|take|give me) a (?:quick )?(?:look|peek|glance)"
    r"|compute|follow|stream|tail|pretty-print|add up|do any|i am looking for|give me (?:the|all|every)"
    r"|peruse|snoop|poke around|how \w+ (?:is|are|was|were)"
    r"|hunt (?:for|down)|dump \S+$|pull up"
    rf"|(?:get|give me|gimme) (?:the|a) {_FACT}"
    rf"|(?:i (?:need|want) )?(?:the |an? )?(?:\w+ )?{_FACT} (?:of|between)"
)
# Whatever its verb, a clause with one of these asks to be told something.
_WANTS_TO_KNOW = (
    r"\b(?:whether|to know|sense of|idea of|me (?:through|what|how|which|where)|\w+-check|looking:"
    r"|(?:to|on|in) (?:the |my )?(?:screen|terminal|console|stdout))(?!\w)"
)
# A request with no verb names what it wants to see: "biggest file here", "sha256 of a.iso".
_NOUN_PHRASE = (
    r"(?:(?:the|all|only) )?(?:top|last|current|(?:bigg|larg|small|new|old|lat|long)est|average|combined"
    r"|files|folders|lines|rows|entries|processes|sha\d+|md5"
    r"|\S+ (?:address|version|path|time|date) (?:of|in))\b"
)
_MAY_BE_AN_ORDER = (
    r"\b(?:should|must|can|may|needs?|go|goes|gone|away|out|off|be|get|to|into|become)\b"
    r"|(?<!that )(?<!which )\b(?:is|are)\b"
)
_FORBIDS_CHANGES = (
    r"\b(?:without|not|never) (?:actually |really )?(?:chang|modify|touch|alter)(?:e|ing)? "
    r"(?:anything|a thing|any files?)(?: ,| yet|$)|^dry[ -]run\b|\bjust looking\b"
)
_ARRANGES = r"sort|sorted|order|sum|total|group|rank|number|say|report"
_CHANGES = (
    r"add|append|archive|back|change|chmod|chown|clean|clear|compress|convert|copy|create|delete|drop|edit"
    r"|empty|erase|extract|fix|free|get rid|install|kill|make|move|purge|put|remove|rename|replace|reset|run"
    r"|save|set|stop|store|touch|trash|truncate|update|wipe|write|zip"
)
_ASKS_FOR_A_CHANGE = (
    r"\bhow (?:to|do|can|should|would|i)\b|\b(?:why not|see to it|what about|what if)\b"
    r"|\b(?:way|command|one-liner|script) (?:to|that|for|which|will|would)\b"
    r"|\bi (?:run|type|use|do)\b|\bin place\b|\beditor\b"
    r"|\b(?:sav|stor|writ|delet|remov|replac|renam|mov|copy|creat|append|putt|kill)ing\b"
)
_STARTS_A_THING = (
    r"(?:the|an?|its|their|my|all|any|each|every|those|these|that|not|no|except|excluding|including|with"
    r"|without|in|by|of|for|if|how|as|from|\d\S*|\S*[./*]\S*)(?: |$)"
)
_HAS_AN_OBJECT = r"\S+ (?:the|all|each|every|any|an?|those|these|\S*[./*])|.*\b(?:it|them|em|ones)\b"
_TOWARDS = ("to", "into", "onto", "over", "as")
_JOINS = ("and", "then", ",", "but", "&&", "afterwards", "before", "after")
EXCEPT = (
    r"except(?:ing)?|excluding|other than|(?:apart|aside) from|besides|barring|save for|with the exception of"
)
_SPARING = (
    rf"(?:{EXCEPT}|exclude|but(?: not)?|minus|not|skip(?:ping)?|ignor(?:e|ing)|spar(?:e|ing)"
    r"|leav(?:e|ing) out|instead of|rather than|without|outside(?: of)?"
    r"|(?:files?|everything|all) (?:save|bar)"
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
_INCLUDES = (
    r"\b(?:includ\w+|incl|like|such as|e\.g|example|also|too|well|plus|even|others?|rest|along|together|kin"
    r"|start\w*|begin\w*|first|last|from|through|between|especially|namely|named|called|i\.e|them all|both)\b"
)
_MAKES_A_COPY = (
    r"(?:copy|duplicate|clone|back up|backup|snapshot|(?:make|create|take|save|keep|put|i (?:want|need))"
    r" (?:me )?(?:an?|another) (?:\w+ )?(?:copy|backup|duplicate|clone))\b"
)
_ADDS_TEXT = r"\b(?:(?:ap|pre)pend|insert|add|tack)\b|\b(?:end|bottom|top) of\b|^\w+ a (?:new )?line\b"
_PART_OF_A_TEXT = (
    r"\b(?:lines?|words?|rows?|columns?|comments?|characters?|spaces|whitespace|headers?|entries|occurrences)"
    r"\b.* (?:of|in|from) \S+\.\w+(?: ,|$)"
)
_ORDER_ABOUT_A_KIND = (
    r"\S+ (?:\w+ of |(?:up|out|away|off) )?(?:(?:all|of|the|every|each|my|these|those|old) )*"
    rf"(?:(?:\*|(?=\S+ file))\.(\w+)|(\w+)(?:(?<=s)|(?= file)))(?: files?)?"
    rf"(?: ,|$| (?:in|under|here|to|into|\w+er than|{EXCEPT})\b)"
)
_VAGUE_KINDS = ("text", "temp", "temporary", "data", "file", "files", "all", "the", "these", "those", "old")
_KEEPS_ITS_FILES = (
    r"copy|duplicate|back up|backup|append|create|touch|rename|move|sort|compress|zip|archive|convert|extract"
    r"|unzip|unpack|edit|open"
)


class RequestFacts:
    """What a request and its follow-ups, oldest first, say about files."""

    def __init__(self, requests: Sequence[str], place: Place) -> None:
        self._place = place
        self._parts = [split(request) for request in requests]
        self._words = [word for part in self._parts for word in (*part, Word(",", ",", 0, 0))][:-1]
        self._is_question = "".join(requests[:1]).rstrip().endswith("?")
        self.text = _as_text(self._words)

    def resolved(self, name: str) -> str:
        """The absolute path, with symlinks resolved in its folders but not in its last name."""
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
        destinations = self.names_after("to", "into")
        names = (name for name in self.named if name in destinations or not name.isalpha())
        return [name for name in names if self.exists(name) and name.strip("./~")]

    def _name_at(self, at: int) -> str:
        word = self._words[at]
        if name := self._spaced_name(self._words[at:]):
            return name
        name = word.text if self.exists(word.text) else word.text.removesuffix("'s")
        if not self.exists(name):
            is_called = self._key(at - 1) in ("called", "named") and name.isalnum()
            is_a_file = re.fullmatch(r"[\w~./-]*\w\.[a-z]\w{0,3}", name)
            return (
                name if is_a_file or (is_called and not self.selects_others) else self._with_extension(name)
            )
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
        clauses = self._clauses
        if not clauses or (len(self._parts) == 1 and re.search(_FORBIDS_CHANGES, self.text)):
            return bool(clauses)
        if re.search(_ASKS_FOR_A_CHANGE, self.text) or not self._starts_looking(clauses[0]):
            return False
        return all(map(self._goes_on_looking, clauses[1:]))

    def _starts_looking(self, clause: str) -> bool:
        if re.match(rf"{_POLITE}(?:{_SHOWS}|{_ASKS})s?\b", clause):
            return True
        if re.search(rf"\b(?:{_CHANGES})\b", clause):
            return False
        is_verbless = re.match(_NOUN_PHRASE, clause) and not re.search(_MAY_BE_AN_ORDER, self.text)
        asks_for_any = self._is_question and re.match(r"any(?:thing)?\b", clause)
        return bool(is_verbless or asks_for_any or re.search(_WANTS_TO_KNOW, clause))

    @property
    def only_shows(self) -> bool:
        """Whether it only asks for output. Unlike `only_looks`, not "check the types", which may write."""
        return (
            self.only_looks and re.match(rf"{_POLITE}(?:{_SHOWS}|tell|see|view)s?\b", self.text) is not None
        )

    def _goes_on_looking(self, clause: str) -> bool:
        clause = re.sub(f"^{_POLITE}", "", clause + " ").strip()
        if re.match(rf"(?:{_SHOWS}|{_ASKS}|{_ARRANGES})\b|{_STARTS_A_THING}|$", clause):
            return True
        # Else it is more of the same: "and tidy", "nicely formatted".
        return not re.match(rf"(?!empty$)(?:{_CHANGES})\b|{_HAS_AN_OBJECT}", clause)

    @cached_property
    def _clauses(self) -> list[str]:
        text = re.sub(f"^{_POLITE}", "", self.text)
        joins = "|".join(_JOINS)
        return list(filter(None, map(str.strip, re.split(rf"(?<!\S)(?:{joins})(?!\S)", text))))

    @property
    def keeps_its_files(self) -> bool:
        """Whether it is one order, such as "copy" or "rename", that no mere deletion carries out."""
        is_one = self._is_one_order and not re.search(r"\b(?:trash|bin|away|null)\b", self.text)
        return is_one and re.match(rf"{_POLITE}(?:{_KEEPS_ITS_FILES})\b", self.text) is not None

    @property
    def keeps_originals(self) -> bool:
        keeping = r"(?:keep(?:ing)?|leav(?:e|ing)|(?:without|not) (?:delet|remov)(?:e|ing))"
        wish = rf"(?<!not )(?<!without )\b{keeping} (?:the )?originals?(?: files?)?(?: ,| and| in| intact|$)"
        return re.search(wish, self.text) is not None

    @property
    def source(self) -> str:
        """The file that is only to be copied: the `a` of "copy a to b" and of "make a backup of a"."""
        is_copy = re.match(rf"{_POLITE}(?:{_MAKES_A_COPY}|append \S+ to \S+$)", self.text)
        is_one = self._is_one_order and not re.search(r"\b(?:from|before|after|\w+ing)\b", self.text)
        first = "".join(self.named[:1])
        return first if is_copy and is_one and first not in self.names_after(*_TOWARDS) else ""

    @property
    def direction(self) -> tuple[str, str] | None:
        """The paths of "put a onto b". After "to" comes a source too, as in "revert a to b"."""
        is_transfer = re.match(rf"{_POLITE}(?:move|rename|copy|append|save|write|merge)\b", self.text)
        ends = self.names_after(*_TOWARDS if is_transfer else ("into", "onto", "over"))
        names = list(dict.fromkeys(self.named))
        return (self.resolved(names[0]), self.resolved(names[1])) if names[1:] == ends[:1] != [] else None

    @property
    def adds_text(self) -> bool:
        return self._is_one_order and re.search(_ADDS_TEXT, self.text) is not None

    @property
    def _is_one_order(self) -> bool:
        """Whether no clause after the first is an order too."""
        return not any(re.match(rf"(?:{_CHANGES})\b|{_HAS_AN_OBJECT}", each) for each in self._clauses[1:])

    @property
    def edits_text(self) -> bool:
        """Whether it is about a part of a file's text, as "drop the blank lines of a.txt" is."""
        is_about_files = re.search(r"\b(?:files|listed|named|if|unless|that|which)\b", self.text)
        return self._is_one_order and not is_about_files and re.search(_PART_OF_A_TEXT, self.text) is not None

    @cached_property
    def extensions(self) -> list[str]:
        """The `.log` of "delete the log files", where the order is about nothing else."""
        found = re.match(rf"{_POLITE}{_ORDER_ABOUT_A_KIND}", self.text)
        if not found or re.search(r"\b(?:and|or|plus|also|too|with)\b", self.text) or not self._is_one_order:
            return []
        return [f".{found[1]}"] if found[1] else self._extensions_of(found[2])

    def _extensions_of(self, kind: str) -> list[str]:
        """The extensions for a word such as "python" or "pdfs", from the mapper or the files here."""
        if kind in _VAGUE_KINDS or not kind.isalnum():
            return []
        search = translate(f"find {kind.removesuffix('s')} files", self._place._replace(shell="bash"))
        known = re.findall(r"name '\*(\.\w+)'", search.command) if isinstance(search, Proposal) else []
        globs = (f"{depth}*.{kind.removesuffix('s')}" for depth in ("", "*/"))
        is_here = any(next(iglob(each, root_dir=self._place.cwd), "") for each in globs)
        return known or [f".{kind.removesuffix('s')}"] * is_here

    @cached_property
    def set_apart(self) -> list[str]:
        """Files that a remark names beside a set, and not as examples of it: "…; I still need a.txt"."""
        sets = [at for at, each in enumerate(self._clauses) if re.search(_SELECTS, each)]
        # In "drop all but the first rows of a.csv", the set is a part of that very file.
        if len(self._parts) > 1 or not sets or (" all but " in self.text and self.edits_text):
            return []
        # In "a.txt is precious, delete the rest", the remark comes first.
        is_contrasted = re.search(r"\b(?:others?|rest|else|remaining)\b", self._clauses[sets[0]])
        remarks = [each for each in self._clauses[: sets[0]] if is_contrasted and _is_statement(each)]
        if not re.search(_INCLUDES, self.text):
            remarks += filter(_is_statement, self._clauses[sets[0] + 1 :])
        return [name for name in self.files if any(name.lower() in each.split() for each in remarks)]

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
        """The excepted names, and the positions of the words that name them."""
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
        is_a_kind = following in ("file", "files", "ones") or text.endswith("s")
        extensions = self._extensions_of(text.lower()) if is_a_kind else []
        return f"*{extensions[0]}" if len(extensions) == 1 else self._with_extension(text)

    def _with_extension(self, word: str) -> str:
        """Completes a name with its extension: README.md for "README"."""
        is_a_name = word.isalpha() and word.isupper() and len(word) > 3
        names = list(iglob(f"{word}.*", root_dir=self._place.cwd)) if is_a_name else []
        return names[0] if len(names) == 1 else ""


def _is_statement(clause: str) -> bool:
    """Whether the clause is a remark: neither more of a list ("and a.txt") nor an order."""
    return " " in clause and not re.match(rf"{_POLITE}(?:{_CHANGES})\b", clause)


def _as_text(words: Sequence[Word]) -> str:
    """Joins the words in lower case, with a stand-in for quoted text."""
    return " ".join(word.key or ("*" if "*" in word.text else "./quoted") for word in words)
