"""Finds keys, tokens and passwords, so that they stay out of history, logs and prompts.

A secret is known by its issuer's prefix, by what stands before it, or by being the value of a variable
with a secret's name. A mask is one plain word, so a command keeps its shape; `mask_in` finds it again,
and no command that holds one is run.
"""

import os
import re
from collections.abc import Iterable, Iterator, Mapping

MASK = "__MASKED__"
ANY_MASK = r"__MASKED(?:_\d+)?__"
_SHORTEST_KNOWN = 8  # a shorter value is likely to be an ordinary word too

_NAME = r"(?:password|passwd|passphrase|secret|token|credentials?|(?:api|access|secret|private|auth)[_-]?key)"
_NAME_HINTS = ("pass", "secret", "token", "credential", "key", "pw")
_VARIABLE = rf"(?i)(?:{_NAME}|_key|_pass|_pwd?)$"
# Quoted, or to the end of the word. What starts with `$` only says where the secret is.
_VALUE = r"""(?:'([^'\n]+)'|"([^"$\n][^"\n]*)"|["']?([^\s'"`$<>;&|,(){}=][^\s'"`<>;&|]*))"""
# A digit tells a secret from the next word, and a slash or an extension tells a file from a secret.
_VALUE_IN_A_SENTENCE = r"""(?=[^\s/.]*\d)([^\s/.'"`,;$-][^\s/.'"`,;]{5,})(?![^\s.,;'"]|\.\w)"""
_FLAGS = r"[^|;&\n]{0,400}"
_ISSUED = (
    r"sk-[\w-]{20,}|[sr]k_(?:live|test)_\w{16,}|AIza[\w-]{30,}|ya29\.[\w.-]{20,}|gh[pousr]_\w{20,}"
    r"|github_pat_\w{20,}|glpat-[\w-]{16,}|xox[a-z]-[\w-]{10,}|A[KS]IA[A-Z0-9]{16}|(?:hf|npm|gsk)_[A-Za-z0-9]{30,}"
    r"|pypi-[\w-]{40,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*"
)
_ISSUED_HINTS = ("sk-", "k_", "aiza", "ya29", "gh", "github_", "glpat", "xox", "kia", "sia", "hf_", "npm_",
                 "pypi-", "eyj")  # fmt: skip

# Each regex has the secret as its last group. It is compiled only for a text that holds one of its hints.
_RULES: tuple[tuple[tuple[str, ...], str], ...] = (
    (("private key",), r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----\s*+(.+?)(?=\s?-----END|\Z)"),
    (_ISSUED_HINTS, rf"(?<![\w-])({_ISSUED})"),
    (("://",), r"://[^/\s:@]*+:([^/\s$][^/\s]*)@"),
    (("hooks.slack",), r"hooks\.slack\.com/services/([\w/]+)"),
    (("authorization",), r"(?i)authorization[\"']?: *[\"']?(?:bearer|basic|token) +([\w.~+/=-]+)"),
    (("bearer",), r"(?i)\bbearer +(?=[\w.~+/-]*\d)([\w.~+/=-]{8,})"),
    (_NAME_HINTS, rf"(?i)(?:{_NAME}|_key|_pass|_pwd|[?&]key)[\"']?(?:=| = ){_VALUE}"),
    (_NAME_HINTS, rf"(?i)(?<![/\w]){_NAME}[\"']?: *{_VALUE}|[_-]{_NAME}[\"']?: *{_VALUE}"),
    (_NAME_HINTS, rf"(?i)--(?:[a-z]{{1,20}}-)?{_NAME} +(?!-){_VALUE}"),
    (("pass",), rf"(?i)\bpass(?:word|phrase) +(?:is +|to +)?(?:'([^'\n]+)'|\"([^\"\n]+)\")|\bpass:{_VALUE}"),
    (_NAME_HINTS, rf"(?i)\b(?:{_NAME}|api key) +(?:is +|to +)?{_VALUE_IN_A_SENTENCE}"),
    (("mysql", "mariadb"), rf"\b(?:mysql|mariadb){_FLAGS}? -p{_VALUE}"),
    (("sshpass", "login"), rf"\b(?:sshpass|(?:docker|podman|az) login){_FLAGS}? -p *{_VALUE}"),
    (("redis-cli",), rf"\bredis-cli{_FLAGS}? -a +{_VALUE}"),
    (("curl",), rf"\bcurl{_FLAGS}? (?:-u *|--user[ =])[\"']?[^\s:]{{0,100}}:{_VALUE}"),
)  # fmt: skip


class Masker:
    """Numbers the secrets of one prompt, so that those which the user typed can be put back in its answer."""

    def __init__(self, known: Iterable[str] = ()) -> None:
        self._known = tuple(known)
        self._masks: dict[str, str] = {}
        self.restorable: dict[str, str] = {}  # mask: secret

    def typed(self, text: str) -> str:
        return self._masked(text, is_typed=True)

    def data(self, text: str) -> str:
        """Its secrets are never put back, or a piped text could have them sent wherever it says."""
        return self._masked(text, is_typed=False)

    def _masked(self, text: str, is_typed: bool) -> str:
        parts = _parts(text, (*self._known, *self._masks))
        for index in range(1, len(parts), 2):
            secret = parts[index]
            parts[index] = self._masks.setdefault(secret, f"__MASKED_{len(self._masks) + 1}__")
            if is_typed:
                self.restorable[parts[index]] = secret
        return "".join(parts)


def mask(text: str, known: Iterable[str] = ()) -> str:
    """For good: nothing puts these secrets back."""
    return MASK.join(_parts(text, (*known, *secrets_of(os.environ)))[::2])


def mask_together(*texts: str, known: Iterable[str] = ()) -> list[str]:
    """What is a secret in a request is one in its command too, though nothing there may say so."""
    secrets = [*known, *secrets_in(*texts)]
    return [mask(text, secrets) for text in texts]


def secrets_in(*texts: str) -> list[str]:
    return [secret for text in texts for secret in _parts(text, ())[1::2]]


def mask_file(text: str, name: str = "", known: Iterable[str] = ()) -> str:
    """Masks a file's text, or output where `name` is empty. Lines keep their numbers."""
    from ai_cli.masking.files import is_source, masked

    return masked(text, known, is_source(name))


def mask_known(text: str, known: Iterable[str]) -> str:
    """Masks these values, and looks for no others."""
    for secret in sorted(filter(None, known), key=len, reverse=True):
        text = text.replace(secret, "\n".join([MASK] * (secret.count("\n") + 1)))
    return text


def secrets_in_file(text: str, name: str) -> list[str]:
    """Those of a file's secrets that are no ordinary words, and so can be masked wherever they appear."""
    return [secret for secret in secrets_in(text) if len(secret) >= _SHORTEST_KNOWN and not secret.isalpha()]


def is_secret_name(name: str) -> bool:
    return any(hint in name.lower() for hint in _NAME_HINTS) and bool(re.search(_VARIABLE, name))


def secrets_of(environment: Mapping[str, str]) -> list[str]:
    return [
        value
        for name, value in environment.items()
        if len(value) >= _SHORTEST_KNOWN and not value.startswith(("/", "~"))
        if is_secret_name(name)
    ]


def mask_in(command: str) -> str | None:
    found = re.search(ANY_MASK, command) if "__MASKED" in command else None
    return found[0] if found else None


def _parts(text: str, known: Iterable[str]) -> list[str]:
    """Plain text and secrets by turns, starting and ending with plain text."""
    parts: list[str] = []
    done = 0
    for start, end in sorted(_spans(text, known), key=lambda span: (span[0], -span[1])):
        if start >= done:
            parts += text[done:start], text[start:end]
        elif end > done:
            parts[-1] += text[done:end]
        done = max(done, end)
    return [*parts, text[done:]]


def _spans(text: str, known: Iterable[str]) -> Iterator[tuple[int, int]]:
    lowered = text.lower()
    for hints, rule in _RULES:
        if any(hint in lowered for hint in hints):
            for found in re.finditer(rule, text):
                if not mask_in(found[found.lastindex or 0]):
                    yield found.span(found.lastindex or 0)
    for secret in known:
        if secret and secret in text:
            alone = r"(?<!\w){}(?!\w)" if len(secret) < _SHORTEST_KNOWN else "{}"
            yield from (found.span() for found in re.finditer(alone.format(re.escape(secret)), text))
