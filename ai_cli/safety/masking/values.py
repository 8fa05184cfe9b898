"""Tells a secret from the other things that stand after a secret's name: references, paths and labels."""

import re

from ai_cli.safety.masking.formats import Format
from ai_cli.safety.masking.names import Likelihood, has_stem, likelihood, word_set, words_of

_KEYWORDS = word_set("""true false null none nil undefined yes no on off required optional string str text
    bytes int integer number bool boolean any object hashed hidden redacted masked empty unset enabled
    disabled always never auto include omit inherit default prompt ask bearer basic todo tbd n/a ok fail
    failed error invalid missing unknown expired value env file stdin files compat secretstr""")
_TEMPLATE = (
    r"\$?\{\{.*?\}\}|[$#%]\{[^{}]*\}?|\{[\w.\[\]()'\"!:]*\}|\$\(.*\)?|<%.*|\{%.*|\\\(.*\)|%\(\w+\)s|%[sdrqv]\b"
    r"|%\w+%|@[\w.]+@|^\$(?:env:)?[A-Za-z_][\w.>-]*|^\$[\d@*]$|<[^<>]+>|^\[[\w /|-]+\]$|^[:@][a-z_]+$"
)
_NOT_A_LITERAL = (
    r"(?:~|\.\.?|\$\w+)?/[\w.@-]*(?:/[\w.@*-]*)*|[A-Za-z]:\\.*|(?:[a-z][\w+.-]*://|(?:unix|file|env|arn|vault):).*"
    r"|[\w./-]+\.(?:txt|pem|key|crt|pub|json|ya?ml|env|p12|pfx|jks|gpg|conf|ini|py|[jt]sx?|php|html?|md|sh)"
    r"|(?:[\^~]|[<>]=? ?)\d+\.[\w.*| ^~<>=-]+|v?\d+(?:\.\d+){1,3}(?::\d+|-[\w.]+)?"
    r"|(?:\.[*+]|\[\^|\\?\([.\[?]|\\[wSds]|\^[\[(.]).*|\^.*[)$]|(?i:x{3,}|your[_ -].*|.*[_ -]here)"
    r"|(?:required|nullable|sometimes)\|.*|(?:\\[nrt0]|\W)*|\\(?:0?33|x1[bB]|e|u001[bB])\[.*"
)
# Digits that belong to a technical word are no sign of a password.
_TECHNICAL = (
    r"(?i)base(?:16|32|58|64|85)|utf-?(?:8|16|32)|sha-?(?:1|2|3|224|256|384|512)(?!\d)|md[45]|x[-.]?509"
    r"|(?:u?int|float|win|arm|amd|x86_|aarch)(?:8|16|32|64)|ipv[46]|oauth[12]|pkcs#?\d+|(?:aes|rsa)-?\d{3,4}"
    r"|(?:ed|x|curve)25519|chacha20|argon2|pbkdf2|(?:tls|ssl)v?\d|[hre]s(?:256|384|512)|[il]1[08]n"
    r"|(?:python|sqlite|bzip|gpg|pgp|luks|wpa|ntlmv?|krb|http|pop|ssh|boto|psycopg|urllib|log|latin|ntfs|lz|ext)\d(?!\d)"
)
_CAMEL_CASE = r"[a-z]+\d*(?:[A-Z][a-z]{2,}\d?)+"
_WORD_FOR_PASSWORD = (
    r"(?i)\bpass(?:word|phrase|code|wort|ord)|\b(?:token|secret|key)s?\b|mot de passe|kennwort"
    r"|contraseña|senha"
    r"|palavra.passe|wachtwoord|lösenord|adgangskode|kodeord|salasana|hasło|heslo|jelszó|parol[aăe]|şifre"
    r"|lozinka|geslo|kata sandi|mật khẩu|contrasenya|slaptažodis|parool|\bclave\b"
)
_SENTENCE_WORDS = word_set("""the a an is are was be not must should can cannot your you this that to of for
    in with or and if please at no has have""")
_NAME_WORDS = word_set("key token auth authentication credentials")
_RESOURCE_WORDS = word_set("tls ssl ca cert certs certificate creds credentials config volume pull")
_LABEL_NAME_WORDS = word_set("""password passwd pass pw pwd passphrase passcode secret token key api access
    private auth refresh new old current confirm confirmation repeat your user credentials pin""")


def is_secret(value: str, name: str, chance: Likelihood, format: Format) -> bool:
    """Whether a literal that is given to `name` is a secret."""
    if not chance or not is_literal(value) or _repeats(value, name, format):
        return False
    if chance < Likelihood.HIGH and re.search(
        r"^#[\dA-Fa-f]{6}$|^0x|\\|\[.*\]|^_", value[:300]
    ):  # a colour or a regex
        return False
    if chance is Likelihood.FAINT:
        return looks_generated(value)
    if chance is Likelihood.LOW or format is Format.TRANSLATIONS:
        return looks_like_password(value)
    if chance is Likelihood.MEDIUM:
        is_one_word = format is not Format.CODE and len(value) >= 6 and value.isalnum()
        is_one_word = is_one_word and not re.fullmatch(_TECHNICAL, value)
        return is_one_word or looks_like_password(value) or (name.lower() == "pin" and value.isdigit())
    return len(value) >= (4 if value.isdigit() else 3) and not _is_label(value, name)


def is_literal(value: str) -> bool:
    """Whether it is a real value: no keyword, mask, path, address or template."""
    value = value[:300]
    if value.lower() in _KEYWORDS or "__MASKED" in value:
        return False
    if re.fullmatch(_NOT_A_LITERAL, value):
        return value[0:1] == "/" and len(value) >= 20 and "." not in value and _changes(value) >= 6
    rest = re.sub(_TEMPLATE, "", value)
    return rest == value or (looks_like_password(rest) and _changes(rest) >= 2)


def looks_like_password(value: str) -> bool:
    """One word that is neither English nor a plain identifier: `hunter2`, `p@ssword`, `123456`."""
    value = value[:300]
    if len(value) < 6 or len(value.split()) > 1:
        return False
    if value.isalpha():
        return value.isascii() and _are_random_letters(value)
    plain = re.sub(_TECHNICAL, "x", value)
    if re.fullmatch(r"[_.-]*[A-Za-z]+(?:[_.:/-]+(?:[A-Za-z]+\d?|\d{1,2}))*[_.:-]*", plain):
        return False
    if re.fullmatch(r"(?:(?:[A-Za-z]+\d?|\d{1,4})[_./-]){3,}+[A-Za-z]*\d{0,4}", plain):
        return False
    has_symbol = re.search(r"[A-Za-z][!@#$%^&*+]+[A-Za-z]|^[A-Za-z]{5,}[!#$%]+$", plain)
    return bool(has_symbol or plain.isdigit() or (re.search(r"\d", plain) and re.search("[A-Za-z]", plain)))


def looks_generated(value: str) -> bool:
    """Whether it is more irregular than a word with a number after it."""
    if len(value) < 9 or not looks_like_password(value):
        return False
    if value.isidentifier() and not _NAME_WORDS.isdisjoint(words_of(value[:300])):
        return False
    if re.fullmatch(_CAMEL_CASE, value[:300]):
        return False
    return value.isalpha() or _changes(re.sub(_TECHNICAL, "x", value[:300])) >= 2


def stands_out(value: str) -> bool:
    """Whether it is unlike any name, hash, version or address, and so a secret even without a label."""
    if not (len(value) <= 300 and looks_like_password(value) and is_literal(value)):
        return False
    if re.search(r"^[-#%.]|[/=:\\(){}\[\]<>,|]|^(?:0x)?[\da-f-]+$|\w@[a-z-]+(?:\.|$)|^\w+\.[a-z]+$", value):
        return False
    has_both_cases = not value.islower() and not value.isupper()
    if not (has_both_cases or re.search(r"\d", value)) or re.fullmatch(_CAMEL_CASE, value):
        return False
    if re.search("[_.-]", value):
        return _changes(value) >= (3 if has_both_cases else 5) and looks_generated(value)
    is_irregular = re.search(r"\d[A-Za-z]|[!@#$%^&*]", re.sub(_TECHNICAL, "x", value))
    return looks_generated(value) or (has_both_cases and bool(is_irregular) and not has_stem(value))


def _changes(value: str) -> int:
    """How often letters give way to digits or symbols, and back."""
    return len(re.findall(r"[A-Za-z](?=[\d!@#$%^&*+])|[\d!@#$%^&*+](?=[A-Za-z])|\d(?=[!@#$%^&*])", value))


def _are_random_letters(value: str) -> bool:
    words = words_of(value)
    if len(words) == 1:
        return len(value) >= 12 and bool(re.search(r"(?i)[^aeiouy]{6}|^[a-f]+$|abcdef", value))
    return len(value) >= 12 and len(value) / len(words) < 3


def _repeats(value: str, name: str, format: Format) -> bool:
    """A constant that holds a name: `RESET_PASSWORD = "auth/resetPassword"`, `password = "DB_PASSWORD"`."""
    if not re.fullmatch(r"[A-Za-z_./:@ -]{1,80}", value):
        return False
    own, given = ("".join(words_of(re.split("[/.]", text)[-1])) for text in (name, value))
    if own == given or (value.isupper() and "_" in value and likelihood(value) >= Likelihood.MEDIUM):
        return True
    if own == "secret" and _RESOURCE_WORDS.intersection(value.split("-")[1:]):  # `secret: my-tls-cert`
        return True
    if own == "token" and _LABEL_NAME_WORDS.issuperset(words_of(value)) and given.endswith(own):
        return True
    if re.fullmatch(r"(?:pref|extra|arg|param|field|col|key)_[a-z_]+", value) and has_stem(value):
        return format is Format.CODE
    return format is Format.CODE and bool(given) and own.endswith(given) and value.lower() != "secret"


def _is_label(value: str, name: str) -> bool:
    """Whether the value is a label.

    Text for people, in any language. `DB_PASSWORD` and its like are never the names of labels.
    """
    words = value[:300].split()
    may_be_label = _LABEL_NAME_WORDS.issuperset(words_of(name.rpartition(".")[2]))
    if len(words) == 1:
        word = value.rstrip(":\uff1a?*.…")
        is_foreign = word.isalpha() and not re.search("[A-Za-z]", word)
        return (
            may_be_label and word.isalpha() and (is_foreign or bool(re.fullmatch(_WORD_FOR_PASSWORD, word)))
        )
    is_sentence = not _SENTENCE_WORDS.isdisjoint(word.lower() for word in words)
    if re.search(_WORD_FOR_PASSWORD, value[:300]):
        is_phrase = value.islower() and value.isascii() and len(words) > 2
        return is_sentence or not is_phrase or bool(re.match(_WORD_FOR_PASSWORD, value))
    if not may_be_label or name.isupper() or name.lower().endswith("phrase"):
        return is_sentence and value[0].isupper() and value[-1] in ".?:"
    if is_sentence or not value.isascii():
        return True
    return not any(map(looks_like_password, words)) and (value[0].isupper() and not value.istitle())
