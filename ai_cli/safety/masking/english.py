"""Finds the secrets in an English sentence, such as "set the password for bob to X"."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from ai_cli.core.errors import AiCliError
from ai_cli.safety.effects.descriptions import describe
from ai_cli.safety.masking.mentions import Span
from ai_cli.safety.masking.names import ATTRIBUTES, Likelihood, likelihood, word_set
from ai_cli.safety.masking.values import is_literal, looks_generated, looks_like_password, stands_out

_REACH = 12  # words between a secret and the word that announces it
_WORD = (
    r"""(?<!\w)(?:"([^"\n]{1,200})"|'([^'\n]{1,200})'|`([^`\n]{1,200})`"""
    r"""|[“\u2018]([^“\u2018”\u2019\n]{1,200})[”\u2019])(?!\w)|\S+"""
)

_SEARCHING = word_set("""grep egrep rg ag search searching find locate containing contain contains mention
    mentions mentioning matching word string text named called count""")
_ASKING = word_set("if whether why what which when where how whose")
_MOVING = word_set("""copy cp move mv rename send upload download save write export push sync scp link print
    show list get describe delete remove""")
_SETTING = word_set("set change reset update make changing setting rotate replace switch put")
_GIVING = word_set("give assign hash")
_ENCRYPTING = word_set("wifi network encrypt decrypt unlock")
_REPLACING = word_set("replace swap overwrite")
_TAKING_A_PASSWORD = word_set("password-protect unlock")
_MEANS = word_set("""kerberos ldap saml oauth sso mfa totp otp ntlm gssapi ssl tls https certificate cert
    fingerprint yubikey smartcard biometrics google github firefox chrome putty filezilla dbeaver
    pgadmin chromium edge safari password key keyfile keyring keychain passkey token getpass
    python node powershell cryptsetup bitlocker veracrypt defaults privileges""")
_LOGGING_IN = word_set("""login log logon signin sign authenticate auth encrypt decrypt unlock lock protect
    password-protect credentials creds identified protected encrypted""")
_OPENING = word_set("connect ssh sftp ftp zip unzip extract open join mount access")
_NAMING = _OPENING | word_set("into on at of in named called user host wifi network encrypt decrypt unlock")
_BEING = word_set("is was be = are reads equals")
_FILLERS = word_set("should will must is: now just still currently")
_INTRODUCING = word_set("with using use and whose via try enter")
_DETERMINERS = word_set("the a my his her their its our new this")
_CLAUSE_ENDS = word_set("and then for in on to at please but so from with into via if when")
# Words that follow "password", "password is" or "password to" without being one
_ORDINARY = (ATTRIBUTES | _DETERMINERS | _CLAUSE_ENDS | _BEING) | word_set("""of as by or not it that them i
    me you an something anything nothing one same random blank empty wrong right correct incorrect valid
    invalid weak strong secure safe good bad long short old set unset known unknown lost missing there here
    too very expire never change reset only auth hash hashes hashing less length below above instead again
    first twice protect match whatever what which where stdout clipboard disk inside out up off also help ok
    fine gone due about before after over under within without like near longer shorter older sure certain
    asterisks stars dots require contain include allow accept have need use read given taken kept sent shown
    held made found written chosen stolen broken forgotten""")
_GRAMMAR = _ORDINARY - ATTRIBUTES - word_set("correct wrong strong good bad long short old")


class Word(NamedTuple):
    text: str
    span: Span
    is_quoted: bool
    ends_clause: bool  # punctuation follows it
    has_colon: bool = False

    @property
    def key(self) -> str:
        return "" if self.is_quoted else self.text.lower()


def in_english(text: str, lowered: str) -> Iterator[Span]:
    words = list(_words(text))
    for index, word in enumerate(words):
        before, after = words[max(0, index - _REACH) : index], words[index + 1 : index + 1 + _REACH]
        if chance := _announces(word, before, after):
            found = [*_after_noun(word, chance, before, after), *_before_noun(chance, before)]
            if not found and chance >= Likelihood.MEDIUM and not _has(before, _SEARCHING | _MOVING):
                found = _loose(after) or _loose(before)
            yield from (_with_phrase(each, after) for each in found)
        elif word.key in _LOGGING_IN or word.key in _OPENING:
            yield from _around_verb(word, before, after)


def asks_for_secret(question: str, answer: str) -> bool:
    """Whether a one-word answer gives the password that a question or a placeholder asks for."""
    if len(answer.split()) != 1 or not is_literal(answer) or _is_file(answer):
        return False
    if "__MASKED" in question:
        return True
    names = re.findall(r"\w+", question)
    chances = (
        likelihood(f"{previous}_{name}")
        for previous, name, following in zip(["", *names], names, [*names[1:], ""], strict=False)
        if following.lower() not in ATTRIBUTES and likelihood(name) and not name.lower().endswith("words")
    )
    chance = max(chances, default=Likelihood.NONE)
    return chance is Likelihood.HIGH or (chance > Likelihood.NONE and looks_like_password(answer))


def _words(text: str) -> Iterator[Word]:
    for found in re.finditer(_WORD, text):
        if found.lastindex:
            yield Word(found[found.lastindex], found.span(found.lastindex), True, False)
            continue
        word = found[0].rstrip(".,;:?")
        word = word.removesuffix(")") if "(" not in word[1:] else word
        start = found.start() + (word.startswith("(") and ")" not in word)
        end = found.start() + len(word)
        if word.lower().endswith(("'s", "\u2019s")) and likelihood(word[:-2]):
            yield Word(text[start : end - 2], (start, end - 2), False, False)
            yield Word("is", (end - 2, end), False, False)
        elif end > start:
            has_colon = found[0].endswith(":")
            yield Word(text[start:end], (start, end), False, end < found.end() and not has_colon, has_colon)


def _announces(word: Word, before: list[Word], after: list[Word]) -> Likelihood:
    """How surely the word says that a secret is near."""
    if word.is_quoted or not re.fullmatch(r"\$?[A-Za-z_][\w.-]{0,80}", word.text):
        return Likelihood.NONE
    previous = before[-1].key if before else ""
    if after and not word.ends_clause and after[0].key in ATTRIBUTES:
        return Likelihood.NONE
    if word.key == "key":
        least = Likelihood.LOW if _has(before, _ENCRYPTING) else Likelihood.FAINT
        return max(likelihood(f"{previous}_key"), least)
    if word.key == "pass" and (not before or previous in ("and", "then", "to")):  # it may be the verb
        return Likelihood.FAINT
    if word.key in ("secret", "passwd"):  # as often an object in Kubernetes, or the program
        return Likelihood.MEDIUM
    if word.key in ("pass", "token"):
        return likelihood(f"{previous}_{word.key}")
    if word.key in _LOGGING_IN or (word.key.endswith("s") and not word.key.endswith("ss")):
        return Likelihood.NONE
    return Likelihood.NONE if "." in word.text and not is_literal(word.text) else likelihood(word.text)


def _after_noun(noun: Word, chance: Likelihood, before: list[Word], after: list[Word]) -> Iterator[Word]:
    """As in "password X", "password is X" and "password for bob to X"."""
    is_search, is_move = _has(before, _SEARCHING), _has(before[-4:], _MOVING)
    lead = [word for word in before if word.key not in _DETERMINERS][-1:]
    is_introduced = noun.has_colon or (
        _has(lead, _INTRODUCING) or any(word.ends_clause for word in lead) or _has(before[-2:], {"user"})
    )
    if after and not noun.ends_clause and (is_introduced or not is_search):
        is_named = is_move and not is_introduced and chance < Likelihood.HIGH  # "show the secret db-creds2"
        is_given = is_introduced or (_has(before, _GIVING) and _has(before[-1:], {"the"}))
        if _is_value(after, 0, Likelihood.FAINT if is_named else chance, is_announced=is_given):
            yield after[0]
            return
    for index, word in enumerate(after[:-1]):
        position = index + 1 + (after[index + 1].key in _FILLERS and index + 2 < len(after))
        if word.key in _BEING or word.has_colon:
            is_heading = word.has_colon and (is_search or position + 1 < len(after))
            is_announced = not (is_heading or _has(before[-4:], _ASKING - {"whose"}))
        elif word.key == "of" and index == 0 and _has(before[-1:], {"a"}):
            is_announced = False
        elif word.key == "with" and after[position].key in ("secret", "passphrase", "token", "password"):
            continue  # one word for another, as in "replace password with secret"
        elif word.key in ("to", "as", "with", "from") and not is_search:
            is_announced = _has(before, {"to": _SETTING, "with": _REPLACING}.get(word.key, frozenset()))
            if _has(before, _MOVING) and not _has(before, _SETTING) and word.key != "as":
                continue
        else:
            continue
        if _is_value(after, position, chance, is_announced):
            yield after[position]
            if word.key != "from":
                return


def _before_noun(chance: Likelihood, before: list[Word]) -> Iterator[Word]:
    """As in "use X as the password" and "X is my token"."""
    for index in range(max(1, len(before) - 4), len(before)):
        if index > 1 and before[index - 2].key == "make" and before[index].key in _DETERMINERS:
            yield from before[index - 1 : index] if _is_value(before[:index], index - 1, chance, True) else ()
        if index > 1 and before[index].key == "a" and before[index - 2].key == "is":
            yield from filter(_is_password, before[index - 1 : index])
        is_linked = before[index].key in ("as", "is", "for") and not before[-1].ends_clause
        rest = before[index + 1 :]
        if is_linked and (not rest or rest[0].key in _DETERMINERS) and not _has(rest, _CLAUSE_ENDS):
            is_announced = _has(before[: index - 1][-1:], {"use", "using", "with", "get"})
            is_given = before[index].key != "for" or (is_announced and not _is_means(before[index - 1]))
            if is_given and _is_value(before[:index], index - 1, chance, is_announced):
                yield before[index - 1]


def _around_verb(verb: Word, before: list[Word], after: list[Word]) -> Iterator[Span]:
    """As in "log in as admin with X", "use X to log in" and "log in as admin/X"."""
    if verb.key in ("log", "sign") and not _has(after[:1], {"in", "into", "on", "onto", "me"}):
        return
    is_sure = verb.key in _LOGGING_IN
    if (
        is_sure
        and len(before) > 2
        and (before[-3].key, before[-1].key) == ("use", "to")
        and _is_password(before[-2])
    ):
        yield before[-2].span
    if verb.key == "login" and len(after) == 2 and after[0].key not in _ORDINARY and _is_password(after[1]):
        yield after[1].span  # after the user's name
    for index, word in enumerate(after):
        previous = (verb, *after)[index].key
        is_login = is_sure or _has(after[:index], {"as"})
        pair = re.fullmatch(r"[A-Za-z][\w.@-]*[:/]([^/]+)", word.text)
        if pair and is_login and previous in ("as", "with", "using", "are", "is", verb.key):
            if _is_password(word._replace(text=pair[1])) and not pair[1].isdigit():
                yield word.span[0] + pair.start(1), word.span[1]
        elif (
            previous in ("with", "using", "/", "by", "it's")
            or (previous == "is" and index == 1)
            or (previous == "and" and _has(after[:index][-3:], {"with", "are"}))
        ):
            # After a user's name, or a verb that takes nothing else, only a password or a means can follow.
            is_expected = verb.key in _TAKING_A_PASSWORD or _has(after[:index][-3:-2], {"as"})
            is_plain = is_expected and _is_value(after, index, Likelihood.HIGH, True) and not _is_means(word)
            if _is_unmistakable(word) or (
                is_login and _is_last(after, index) and (_is_password(word) or is_plain)
            ):
                yield word.span


def _is_value(words: list[Word], index: int, chance: Likelihood, is_announced: bool) -> bool:
    """Where the sentence announces a password at this very place, a plain word is one too."""
    word = words[index]
    if not is_literal(word.text) or (word.text.startswith(("-", "0x")) and not word.is_quoted):
        return False
    if chance is Likelihood.FAINT:
        return _is_password(word) and looks_generated(word.text)
    if word.is_quoted or _is_password(word):
        return True
    if not _is_last(words, index):
        return is_announced and chance is Likelihood.HIGH and bool(_phrase(words[index:]))
    if not (is_announced and len(word.text) >= 4) or word.key in _ORDINARY or _is_file(word.text):
        return False
    if chance < Likelihood.HIGH:
        return word.text.isdigit() or (word.text.isalpha() and len(word.text) >= 12)
    return not re.fullmatch(r"[a-z-]{3,}(?:ed|ing|ly|able|tion)|[|&<>]+.*", word.text)


def _is_last(words: list[Word], index: int) -> bool:
    return words[index].ends_clause or index + 1 == len(words) or words[index + 1].key in _CLAUSE_ENDS


def _phrase(words: list[Word]) -> list[Word]:
    """The rest of the clause, if it can be an unquoted passphrase: several words, and none of grammar."""
    clause = words[: next(index for index in range(len(words)) if _is_last(words, index)) + 1]
    is_plain = all(re.fullmatch(r"[^\W_]{3,}", word.key) and word.key not in _GRAMMAR for word in clause)
    is_prose = clause[-1].key in ATTRIBUTES or re.search("(?:ed|ing|ly)$", clause[0].key)
    return clause if is_plain and len(clause) >= 3 and not is_prose else []


def _with_phrase(value: Word, after: list[Word]) -> Span:
    """The span of a value, with the words that continue it."""
    phrase = _phrase(after[after.index(value) :]) if value in after and not _is_password(value) else []
    return value.span[0], (phrase[-1] if phrase else value).span[1]


def _is_means(word: Word) -> bool:
    """Whether the word is a program or a method, as in "log in as admin with psql"."""
    import shutil

    with suppress(AiCliError):
        return word.key in _MEANS or bool(describe(word.key) or shutil.which(word.key))
    return False


def _is_password(word: Word) -> bool:
    return is_literal(word.text) and looks_like_password(word.text) and not _is_file(word.text)


def _is_unmistakable(word: Word) -> bool:
    return stands_out(word.text) and not _is_file(word.text)


def _loose(words: list[Word]) -> list[Word]:
    """The first word that stands out, unless the word before it makes it a name."""
    pairs = zip([None, *words], words, strict=False)
    return [word for lead, word in pairs if not (lead and lead.key in _NAMING) and _is_unmistakable(word)][:1]


def _is_file(text: str) -> bool:
    """Whether the word is a file, a host or a branch."""
    if re.fullmatch(r"[\w.*@~/-]*\.(?:[a-z][a-z\d]{0,3}|7z|local|\d+)|[\w.-]+/", text):
        return True
    return bool(re.fullmatch(r"[a-z_.-]+\d*(?:/[\w.-]+)+", text))


def _has(words: list[Word], keys: set[str] | frozenset[str]) -> bool:
    return any(word.key in keys for word in words)
