"""Masks keys, tokens and passwords, so that they stay out of what is stored and what is sent to a model.

A mask is one plain word, so a command keeps its shape. `mask_in` finds it again, and no command that holds
one is run. What a user types is also read as English; a file is read in the format that its name tells.
"""

import os
import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import accumulate

from ai_cli.safety.masking.known import is_distinctive, is_everyday, places_of, spellings
from ai_cli.safety.masking.names import is_secret_name

__all__ = [
    "ANY_MASK", "MASK", "Masker", "is_everyday", "is_secret_name", "mask", "mask_file", "mask_in",
    "mask_known", "mask_together", "secrets_in", "secrets_in_answer", "secrets_in_file", "secrets_of",
]  # fmt: skip

MASK = "__MASKED__"
ANY_MASK = r"__MASKED(?:_\d+)?__"
# Each secret is masked where it is given. Looking for more than this many elsewhere would not be linear.
_MOST_REPEATED = 200

_Spans = list[tuple[int, int]]


class Masker:
    """Numbers the secrets of one prompt, so that those which the user typed can be put back in its answer."""

    def __init__(self, known: Iterable[str] = ()) -> None:
        self._known = tuple(known)
        self._masks: dict[str, str] = {}
        self.restorable: dict[str, str] = {}  # mask: secret

    def typed(self, text: str) -> str:
        return self._masked(text, _in_typed(text), is_typed=True)

    def data(self, text: str) -> str:
        """Its secrets are never put back, or a piped text could have them sent wherever it says."""
        text = _without_padding(text)
        return self._masked(text, _in_file(text, ""), is_typed=False)

    def _masked(self, text: str, spans: _Spans, is_typed: bool) -> str:
        known = (*self._known, *self.restorable.values())
        unescaped = {spelling: secret for secret in reversed(known) for spelling in spellings(secret)}
        parts = _parts(text, spans, known)
        for index in range(1, len(parts), 2):
            secret = unescaped.get(parts[index], parts[index])
            parts[index] = self._masks.setdefault(secret, f"__MASKED_{len(self._masks) + 1}__")
            if is_typed:
                self.restorable[parts[index]] = secret
        return "".join(parts)


def mask(text: str, known: Iterable[str] = ()) -> str:
    """Masks a request or a command, with the values of this process's secret variables."""
    return MASK.join(_parts(text, _in_typed(text), (*known, *secrets_of(os.environ)))[::2])


def mask_together(*texts: str, known: Iterable[str] = ()) -> list[str]:
    """Masks each text's secrets in all of them: nothing in a command may show what its request says."""
    secrets = [*known, *secrets_in(*texts)]
    return [mask(text, secrets) for text in texts]


def mask_file(text: str, name: str = "", known: Iterable[str] = (), part: slice | None = None) -> str:
    """Masks a file's text, or output where `name` is empty. Lines keep their numbers.

    With `part`, only that is returned. A secret that it cuts in two is masked all the same.
    """
    text = text if name else _without_padding(text)
    parts = _parts(text, _in_file(text, name), known)
    if part:
        starts = accumulate(map(len, parts), initial=0)
        parts = [
            piece[max(0, part.start - start) : max(0, part.stop - start)]
            for piece, start in zip(parts, starts, strict=False)
        ]
    return _by_line(parts)


def mask_known(text: str, known: Iterable[str]) -> str:
    """Masks these values, and looks for no others. Lines keep their numbers."""
    return _by_line(_parts(text, [], known))


def secrets_in(*texts: str) -> list[str]:
    """The secrets of requests and commands."""
    found = (text[start:end] for text in texts for start, end in _in_typed(text))
    return list(dict.fromkeys(found))[:_MOST_REPEATED]


def secrets_in_answer(question: str, answer: str) -> list[str]:
    """The secrets of an answer, which is one as a whole where a password was asked for."""
    from ai_cli.safety.masking.english import asks_for_secret

    value = answer.strip()
    if asks_for_secret(question, value):
        return [value]
    return secrets_in(f"{question.rstrip('?: ')} is {value}", value)


def secrets_in_file(text: str, name: str) -> list[str]:
    """Those of a file's secrets that can be masked wherever they appear, being no words or names."""
    from collections import Counter

    from ai_cli.safety.masking.formats import Format, format_of

    found = Counter(text[start:end] for start, end in set(_in_file(text, name)))
    names = Counter(re.findall(r"\w+", text) if found and format_of(name) is Format.CODE else ())
    return [secret for secret in sorted(found) if is_distinctive(secret) and names[secret] <= found[secret]]


def secrets_of(environment: Mapping[str, str]) -> list[str]:
    """The values of variables with a secret's name, and the passwords in URLs."""
    found = [value for name, value in environment.items() if is_secret_name(name)]
    for value in environment.values():
        if "://" in value and "@" in value:
            found.append(value.partition("://")[2].rpartition("@")[0].partition(":")[2])
    return [value for value in found if is_distinctive(value) and not value.startswith(("/", "~", "./"))]


def mask_in(command: str) -> str | None:
    found = re.search(ANY_MASK, command) if "__MASKED" in command else None
    return found[0] if found else None


def _without_padding(output: str) -> str:
    """Takes the NULs out of UTF-16 and UTF-32 that was read as UTF-8. A model reads through them."""
    if "\0" not in output:
        return output
    wide = r"(?:[\ufffd\udcfe\udcff]{2}\0{0,3})?((?:[^\0]\0(?:\0\0)?){8,}+)"  # after any byte-order mark
    return re.sub(wide, lambda found: found[1].replace("\0", ""), output)


@lru_cache(maxsize=4)  # a line and its command are masked for the undo entry, the history and the context
def _in_typed(text: str) -> _Spans:
    from ai_cli.safety.masking.finding import in_typed

    return [(start, end) for start, end in in_typed(text) if start < end]


@lru_cache(maxsize=1)  # a text is often masked just after its secrets were listed
def _in_file(text: str, name: str) -> _Spans:
    """A secret that can't be a word or a name is also masked where the text repeats it."""
    from ai_cli.safety.masking.finding import in_file
    from ai_cli.safety.masking.values import looks_like_password

    spans = [(start, end) for start, end in in_file(text, name) if start < end]
    repeated = [
        value
        for value in dict.fromkeys(text[slice(*span)] for span in spans)
        if looks_like_password(value) and is_distinctive(value)
    ]
    return spans + [place for value in repeated[:_MOST_REPEATED] for place in places_of(value, text)]


def _parts(text: str, spans: _Spans, known: Iterable[str]) -> list[str]:
    """Plain text and secrets by turns, starting and ending with plain text."""
    values = {spelling for secret in set(known) for spelling in spellings(secret)}
    merged: list[list[int]] = []
    for start, end in sorted([*spans, *(place for value in values for place in places_of(value, text))]):
        if merged and start < merged[-1][1]:
            merged[-1][1] = max(merged[-1][1], end)
        else:
            merged.append([start, end])
    cuts = [0, *(cut for span in merged for cut in span), len(text)]
    return [text[cuts[index] : cuts[index + 1]] for index in range(len(cuts) - 1)]


def _by_line(parts: list[str]) -> str:
    parts[1::2] = [re.sub(r"\S[^\r\n]*", MASK, secret) for secret in parts[1::2]]
    return "".join(parts)
