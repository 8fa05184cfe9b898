"""Splits a request into words. Quoted text, paths and globs stay exactly as typed."""

from typing import NamedTuple

_CLOSERS = {'"': '"', "'": "'", "`": "`'", "\u201c": '\u201d"', "\u2018": "\u2019'", "\u00ab": "\u00bb"}
_AFTER_QUOTE = " \t\r\n,.;:?!)"
_INNER_QUOTE = '\\"'  # only in pairs, since a Windows path may end in a backslash
_AFTER_NAME = (",", "and", "to", "with", "into", "in", "from", "as")  # before these, "a" is no article
_OPENERS = ("then", "please", "also", "just", "thanks", "only", "i", "if")  # of a sentence in lower case
_QUESTION_WORDS = ("what", "which", "where", "who", "how", "is", "are", "any", "do", "does", "can", "could")
_CONTRACTIONS = {
    "what's": "what is", "whats": "what is", "who's": "who is", "where's": "where is", "how's": "how is",
    "that's": "that is", "there's": "there is", "it's": "it is", "what're": "what are", "let's": "let us",
    "i'm": "i am", "i'd": "i would", "i've": "i have", "they're": "they are",
    "don't": "do not", "dont": "do not", "doesn't": "does not", "doesnt": "does not", "didn't": "did not",
    "isn't": "is not", "aren't": "are not", "wasn't": "was not", "weren't": "were not",
    "hasn't": "has not", "haven't": "have not", "can't": "can not", "cannot": "can not", "won't": "will not",
    "i'll": "i will", "we're": "we are", "we've": "we have", "we'd": "we would", "here's": "here is",
    "when's": "when is", "im": "i am", "isnt": "is not", "arent": "are not", "havent": "have not",
    "hasnt": "has not", "cant": "can not", "wheres": "where is", "whos": "who is", "thats": "that is",
    "shouldn't": "should not", "mustn't": "must not", "couldn't": "could not", "wouldn't": "would not",
}  # fmt: skip


class Word(NamedTuple):
    """`text` is what a value takes; `key` is what a keyword is compared with, and empty if quoted.

    Every pause (a comma, a bracket, a full stop between sentences) has the key `,`.
    """

    text: str
    key: str
    start: int
    end: int

    @property
    def quoted(self) -> bool:
        return not self.key

    @property
    def has_stray_quote(self) -> bool:
        """Not the apostrophe of "the users' files", nor a mark that is spoken of alone."""
        text = self.text
        if not self.key or len(text) <= 2:
            return False
        return text[0] in "'\"" or text[-1] == '"' or (text[-1] == "'" and text[-2] != "s")


def split(request: str) -> list[Word]:
    words: list[Word] = []
    at = 0
    while at < len(request):
        if request[at].isspace():
            at += 1
        elif (close := _closing_quote(request, at)) is not None:
            text = request[at + 1 : close]
            is_escaped = request[at] == '"' and text.count(_INNER_QUOTE) % 2 == 0
            words.append(Word(text.replace(_INNER_QUOTE, '"') if is_escaped else text, "", at, close + 1))
            at = close + 1
            while at < len(request) and request[at] in ",.;:?!)":
                words.append(Word(request[at], ",", at, at + 1))
                at += 1
        elif request[at] == "(" and _opens_aside(request, at):
            words.append(Word("(", ",", at, at + 1))
            at += 1
        else:
            end = at
            while end < len(request) and not request[end].isspace():
                end += 1
            words += _unquoted(request, at, end)
            at = end
    while words and words[-1].key == ",":
        words.pop()
    following = [word.key for word in words[1:]] + [","]
    return [
        word._replace(key="") if word.key == "a" and key in _AFTER_NAME else word
        for word, key in zip(words, following, strict=False)
    ]


def keys_of(word: str) -> list[str]:
    """The keys that a word is compared by: lower case, and two for a contraction."""
    key = word.lower().replace("\u2019", "'").replace("->", "\u2192")
    return _CONTRACTIONS.get(key, key).split()


def _closing_quote(request: str, start: int) -> int | None:
    if closers := _CLOSERS.get(request[start]):
        for at in range(start + 1, len(request)):
            if request[at] in closers and request[at + 1 : at + 2] in _AFTER_QUOTE:
                is_inner = (
                    request[at - 1 : at + 1] == _INNER_QUOTE and request.count(_INNER_QUOTE, start, at) % 2
                )
                if not is_inner:
                    return at
    return None


def _opens_aside(request: str, start: int) -> bool:
    """True of `(ignoring case)`, but not of the name `(1).pdf`, nor of `(2 + 3)`."""
    close = request.find(")", start)
    return (
        close > 0
        and not _is_sum(request[start + 1 : close])
        and not request[close + 1 :].lstrip(",.;:?!")[:1].strip()
    )


def _is_sum(text: str) -> bool:
    return text.lstrip("(- ")[:1].isdecimal() and text.rstrip()[-1:].isdecimal()


def _unquoted(request: str, start: int, end: int) -> list[Word]:
    if request[end - 1].isalnum():
        return [Word(request[start:end], key, start, end) for key in keys_of(request[start:end])]
    following = request[end:].lstrip()
    next_word = "".join(following.split(None, 1)[:1])
    ends_sentence = not next_word or next_word.istitle() or next_word in _OPENERS
    if request[end - 1] == "?" and request[start : end - 1].isalnum():
        ends_sentence |= request.split(None, 1)[0].lower() in _QUESTION_WORDS
    stop = end
    opened = request[:start].rpartition("(")
    closes_sum = bool(opened[1]) and _is_sum(request[len(opened[0]) + 1 : end].partition(")")[0])
    while stop > start and _is_punctuation(request[start:stop], ends_sentence, closes_sum):
        stop -= 1
    text = request[start:stop]
    words = [Word(text, key, start, stop) for key in keys_of(text)]
    if stop < end:
        words.append(Word(request[stop:end], ",", stop, end))
    return words


def _is_punctuation(text: str, ends_sentence: bool, closes_sum: bool) -> bool:
    """Whether the last character of `text` belongs to the sentence and not to the word."""
    last = text[-1]
    if last == ".":
        return ends_sentence and text.rpartition("/")[2] not in (".", "..")
    if last == ")":
        return "(" not in text and not closes_sum
    return last in ",;" or (last in "?!" and ends_sentence)
