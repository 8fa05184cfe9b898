"""Tells from a name, such as `SMTP_PW` or `sort_key`, how likely its value is to be a secret."""

import re
from enum import IntEnum
from functools import lru_cache


class Likelihood(IntEnum):
    NONE = 0
    FAINT = 1  # `key`: only a value that looks generated is a secret
    LOW = 2  # `reset_password`: so is one that looks like a password
    MEDIUM = 3  # `token`: so is a plain word, except in source code
    HIGH = 4  # `db_password`: any literal is


# Every name above NONE holds one of these, in lower case.
STEMS = (
    "pass", "pw", "psw", "psk", "secret", "token", "key", "auth", "cred", "salt", "pin", "session", "_pat",
    "kennwort", "wachtwoord", "senha", "contrasena", "mdp",
)  # fmt: skip


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_PASSWORD = (
    "password", "passwd", "passphrase", "passcode", "passw", "pword", "pswd", "secret", "authtok",
    "keymaterial", "passwort", "kennwort", "wachtwoord", "contrasena", "depasse",
)  # fmt: skip
_SHORT_FOR_PASSWORD = ("pass", "pwd", "pw")
_JOINED_TO_PASS = (
    "", "db", "root", "admin", "user", "sql", "smtp", "mail", "ftp", "ssh", "auth", "key", "store", "bind",
    "require", "wifi", "new", "old", "my", "mysql", "pg", "ldap", "proxy", "redis", "http", "vpn", "login",
)  # fmt: skip
_NOT_PASSWORDS = word_set("""bypass compass encompass surpass trespass overpass underpass lowpass highpass
    bandpass allpass multipass subpass renderpass getpass askpass xpass nopass nopasswd htpasswd
    chpasswd smbpasswd gpasswd mkpasswd getpw getpwd spwd""")
_OTHER_PASSES = word_set("""first second third last final next prev single multi one two render shadow low
    high band forward backward proxy fastcgi uwsgi scgi grpc memcached must should num n opt optimization
    compiler llvm all per each lint will did can""")
_CREDENTIAL_KINDS = word_set("""api access secret private priv auth encryption encrypt crypto signing master
    license licence account app application client consumer shared preshared subscription admin service
    bearer refresh bot oauth jwt hmac aes webhook deploy personal security wifi wlan wpa wep""")
_OTHER_KEYS = word_set("""sort sorting primary foreign cache public pub partition range hash row unique
    index lookup map dict group order hot short shortcut meta ctrl alt shift object routing idempotency
    translation""")
# After the secret's word, these say which secret it is.
_QUALIFIERS = word_set("""prod production dev development staging stage test local live default old new
    value val str string text plain plaintext raw base b hex bytes confirm confirmation again db admin
    root""")
# After the secret's word, these name something else about it.
ATTRIBUTES = word_set("""file files filename path dir directory folder url uri endpoint name names id ids
    type types kind length len size count limit min max field fields label header env var variable prompt
    policy policies regex re pattern format encoding algorithm alg method mode ttl timeout expiry expires
    expiration age lifetime prefix suffix ref arn command cmd stdin fd manager store provider class error
    message msg hint placeholder input form page route reset strength rules required enabled authentication
    encryption column param parameter attribute index version protection generator list login change entry
    usage ring chars characters alphabet address""")
# Before the secret's word, these make the name a switch, a message or a reference.
_ACTIONS = word_set("""forgot forgotten reset show hide has is no use ask require requires required need
    needs enter change update invalid wrong bad missing incorrect expired empty weak err error msg label lbl
    title toggle allow enable disable save remember generate get read load fetch find prompt existing pull
    tls max min num param field attr type column header prop pref""")


def words_of(name: str) -> list[str]:
    """The words of an identifier in any case style, lowered, without its digits."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]


def has_stem(text: str) -> bool:
    lowered = text.lower()
    return any(stem in lowered for stem in STEMS)


@lru_cache(maxsize=4096)
def likelihood(name: str) -> Likelihood:
    words = words_of(name) if has_stem(name) else []
    while len(words) > 1 and words[-1] in _QUALIFIERS:
        words.pop()
    if not words:
        return Likelihood.NONE
    if found := _by_last_word(words, name.isupper()):
        is_action = not _ACTIONS.isdisjoint(words_of(name.rpartition(".")[2])[-3:-1])
        if is_action and found > Likelihood.FAINT:
            return Likelihood.MEDIUM if name.isupper() else Likelihood.LOW
        return found
    if words[-3:] == ["access", "key", "id"] or (words[-1] == "pat" and name.isupper()):
        return Likelihood.MEDIUM
    if words[-1] in ATTRIBUTES:
        return Likelihood.FAINT if words[-2:] == ["session", "id"] else Likelihood.NONE
    # As in `PASSWORD_MYSQL`
    inner = max(_by_last_word(words[: end + 1], name.isupper()) for end in range(len(words)))
    if inner is Likelihood.HIGH:
        return Likelihood.MEDIUM if name.isupper() else Likelihood.LOW
    return Likelihood.FAINT if inner is Likelihood.MEDIUM else Likelihood.NONE


def is_secret_name(name: str) -> bool:
    """Whether an environment variable of this name holds a secret."""
    return name not in ("PWD", "OLDPWD") and likelihood(name) >= Likelihood.MEDIUM


def _by_last_word(words: list[str], is_upper: bool) -> Likelihood:
    last, before = words[-1], words[-2] if len(words) > 1 else ""
    if last in _NOT_PASSWORDS:
        return Likelihood.NONE
    if (
        last.endswith(_PASSWORD)
        or last in ("psw", "psk", "masterauth", "senha", "mdp")
        or before + last in _PASSWORD
    ):
        return Likelihood.HIGH
    if (before, last) == ("security", "credentials"):  # JNDI's name for it
        return Likelihood.HIGH
    if last == "pass" and before in _OTHER_PASSES:
        return Likelihood.MEDIUM if is_upper else Likelihood.LOW
    if last.endswith("pass") and not is_upper and last.removesuffix("pass") not in _JOINED_TO_PASS:
        return Likelihood.LOW
    if last.endswith(_SHORT_FOR_PASSWORD):
        return Likelihood.HIGH
    if last.removesuffix("s").endswith(("key", "token")):
        return _of_key_or_token(last, before, is_upper)
    if last in ("passwords", "auth", "credential", "credentials", "creds", "salt", "pin", "sessionid"):
        return Likelihood.MEDIUM
    return Likelihood.FAINT if last in ("secrets", "authorization") else Likelihood.NONE


def _of_key_or_token(last: str, before: str, is_upper: bool) -> Likelihood:
    singular = last.removesuffix("s")
    noun = "key" if singular.endswith("key") else "token"
    kind = singular.removesuffix(noun) or before
    if kind in _CREDENTIAL_KINDS:
        return Likelihood.HIGH if last == singular else Likelihood.MEDIUM
    if last != singular or (noun == "key" and (kind in _OTHER_KEYS or last != noun)):
        return Likelihood.NONE
    if noun == "token":
        return Likelihood.HIGH if is_upper and not kind else Likelihood.MEDIUM
    return Likelihood.MEDIUM if is_upper and kind else Likelihood.FAINT
