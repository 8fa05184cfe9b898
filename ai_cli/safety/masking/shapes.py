"""Finds secrets that have no name: by their issuer's prefix, or by their place in a URL, a call or a line."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ai_cli.safety.masking.mentions import Span
from ai_cli.safety.masking.values import is_literal, looks_generated, looks_like_password, stands_out


class Shape(NamedTuple):
    hints: tuple[str, ...]  # the regex is compiled only for a text that holds one, in lower case
    regex: str  # its last group is the secret
    accepts: Callable[[str], bool] = is_literal


def _is_unmasked(value: str) -> bool:
    return "__MASKED" not in value


def _is_given(value: str) -> bool:
    """Whether the value is real, and not documentation's placeholder for a password."""
    return is_literal(value) and not re.fullmatch(
        r"(?i)pass(?:word|wd)?|pwd?|(?:\w+[_-])?(?:token|key)", value
    )


def _is_password(value: str) -> bool:
    return is_literal(value) and looks_like_password(value)


def _is_issued(value: str) -> bool:
    return not re.fullmatch(r"[a-z_-]+", value)


_STRING = r"""["']([^"'\n]{1,200})["']"""
_ARGUMENT = r"""(?:"[^"\n]{0,200}"|'[^'\n]{0,200}'|[\w$.]{1,60})\s{0,40},\s{0,40}"""
_PREFIXES = {
    ("sk-",): r"sk-[\w-]{20,}",
    ("k_live_", "k_test_", "whsec_"): r"(?:[sr]k_(?:live|test)|whsec)_\w{16,}",
    ("aiza", "ya29.", "gocspx-"): r"AIza[\w-]{30,}|ya29\.[\w.-]{20,}|GOCSPX-[\w-]{20,}",
    ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"): r"(?:gh[pousr]|github_pat)_\w{20,}",
    ("glpat-", "xox", "xapp-", "pypi-"): r"glpat-[\w-]{16,}|(?:xox[a-z]|xapp)-[\w-]{10,}|pypi-[\w-]{40,}",
    ("akia", "asia"): r"A[KS]IA[A-Z0-9]{16}",
    ("hf_", "npm_", "gsk_", "dop_v1_", "shpat_"): r"(?:hf|npm|gsk|dop_v1|shpat)_[A-Za-z0-9]{30,}",
    ("sg.", "hvs.", "dckr_pat_"): r"SG\.[\w-]{20,}+\.[\w-]{30,}|(?:hvs\.|dckr_pat_)[\w-]{24,}",
    ("age-secret-key-",): r"AGE-SECRET-KEY-1\w{40,}",
    ("eyj",): r"eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*",
    ("$2a$", "$2b$", "$2y$", "$apr1$", "$5$", "$6$", "$y$"): r"\$(?:2[aby]|apr1|[56y])\$[\w./$=]{20,}",
}
_SHAPES = (
    *(Shape(hints, rf"(?<![\w-])({regex})", _is_issued) for hints, regex in _PREFIXES.items()),
    Shape(
        ("private key",),
        # Its lines may be strings of a program, or cut off. Code that only names the first line has no key.
        r"""-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,20}-----"""
        r"""(?:\s|\\+[nr]|(?<=\\n)["'][\s+,.]*+["']|["'] *\+\s*["']){0,200}+"""
        r"""(?:(\w(?:[^-]|-(?!----)){0,16000}?)(?=(?:\s|\\+[nr]){0,40}+-----END)|((?:[\w+/=-]++\s*+)++))""",
        _is_unmasked,
    ),
    Shape(("hooks.slack",), r"hooks\.slack\.com/services/([\w/]+)"),
    Shape(("/api/webhooks/",), r"discord(?:app)?\.com/api/webhooks/\d+/([\w-]+)"),
    Shape(("://",), r"""://[^/\s:"'`]{0,100}+:((?!\d+[?#"',])[^/\s"'`]{1,200})@""", _is_given),
    # A token in place of the user's name
    Shape(("://",), r"://([\w.~-]{20,300}+)(?::(?:x-oauth-basic)?)?@", looks_generated),
    Shape(("@tcp(", "@unix("), r"""(?<![\w-])[\w-]{1,60}+:([^\s"'`]{1,200})@(?:tcp|unix)\(""", _is_given),
    Shape(("jdbc:oracle",), r"jdbc:oracle:\w{1,8}:\w{1,60}/([^\s@]{1,200})@", _is_given),
    Shape(
        ("authorization",),
        r"""(?i)authorization["'\]]{0,2}[:=, ][ =>]{0,4}["'`]?"""
        r"""(?:bearer|basic|token|apikey) +([^\s"'`\\,;]++)""",
        lambda value: _is_given(value) and not (value.isalpha() and value.islower() and len(value) < 16),
    ),
    Shape(("bearer ",), r"(?i)\bbearer +([\w.~+/=-]{8,})", _is_password),
    Shape(
        ("identified ",),
        rf"(?i)\b(?:user|role|to) [^;\n]{{1,120}}?\s{{1,20}}identified (?:with \w{{1,40}} )?"
        rf"(?:by|as) +(?:password +)?(?:{_STRING}|(\w[^\s;]{{0,100}});)",
    ),
    Shape(("password for",), rf"(?i)\bset password for \S{{1,100}} *= *(?:password\()?{_STRING}"),
    Shape(
        ("securestring",),
        r"""(?i)ConvertTo-SecureString(?: +-\w{1,20}){0,3} +(?:'([^'\n]+)'|"([^"\n]+)"|([^\s-]\S*))""",
    ),
    Shape(("securestring",), rf"(?i){_STRING} *\| *ConvertTo-SecureString"),
    Shape(("net user ",), r"""(?im)\bnet user \S{1,60} +"?([^\s/*"][^\s"]{0,200})"?(?= +/| *$)"""),
    Shape(("==",), rf"{_STRING} *===? *[\w$.]{{0,40}}(?i:passw(?:or)?d|pwd)\b", _is_password),
    # Calls that take a user's name, and then the password
    Shape(
        ("login(", "auth", "credential", "authenticat", "wifi", "userpassword", "bind"),
        rf"(?:\blogin|Basic_?Auth|basic_?[aA]uth|DigestAuth|Credentials?|Authentication"
        rf"|\b[aA]uthenticate|UserPassword|simple_bind(?:_s)?|\bauth ?= ?|WiFi\.(?:begin|softAP))"
        rf"\(\s{{0,40}}{_ARGUMENT}{_STRING}(?:\.toCharArray\(\))?\s{{0,40}}[,)]",
        _is_given,
    ),
    Shape(
        ("connect", "pdo(", "mysqli(", "plainauth(", "sequelize(", "user(", "keyring.", "_login(", "_bind("),
        rf"(?:getConnection|mysqli?_connect|PDO|mysqli|DBI->connect|PlainAuth|Sequelize|create_(?:super)?user|keyring\.set_password"
        rf"|ftp_login|ldap_bind)"
        rf"\(\s{{0,40}}{_ARGUMENT}{_ARGUMENT}{_STRING}",
        _is_given,
    ),
    Shape(("real_connect",), rf"real_connect\(\s{{0,40}}(?:{_ARGUMENT}){{3}}{_STRING}", _is_given),
    Shape(
        ("bcrypt", "password_hash(", "make_password(", "hash::"),
        rf"(?:(?i:bcrypt\w{{0,2}}\.hash)\w{{0,8}}|password_hash|make_password|Hash::make)\(b?{_STRING}",
        _is_given,
    ),
    Shape(
        ("auth ", "chpasswd:"),  # a user's name and the password, as HAProxy and cloud-init take them
        r"(?m)(?:\bauth|chpasswd:\s{1,40}list: \|)\s{1,40}[\w.-]{1,60}:(\S+) *$",
        _is_password,
    ),
    Shape(
        ("jwt.",),
        rf"\bjwt\.(?:sign|verify|encode|decode)\((?:\{{[^{{}}]{{0,200}}\}}, *|{_ARGUMENT}){_STRING}",
    ),
    Shape(
        ("btoa(", "b64encode(", "base64_encode("),
        r"""(?:btoa|(?:b64|base64_)encode)\(b?["'][\w.@-]{1,60}:([^"'\s]{1,200})["']""",
        _is_password,
    ),
    Shape(
        ("passwd",), r"(?m)\b(?:ch)?passwd[^\n<]{0,80}<<-? ?\S{1,20} *\n\s{0,40}(?:[\w.-]{1,60}:)?(\S+) *$"
    ),
    # .pgpass
    Shape(
        (":5432:", ":*:"), r"(?m)(?<![^\s:])[\w.*/-]{1,100}+:(?:5432|\*):[\w*-]{1,64}:[\w*@.-]{1,64}:(\S+) *$"
    ),
)
_LOGIN_CALLS = ("connect", "login", "auth", "bind", "crypt", "fernet", "wifi", "smtp")
_BY_FILE_NAME = {
    "pgpass": r"(?m)^(?!#)(?:(?:[^:\\\n]|\\.)*+:){4}([^\n]*\S)",
    "htpasswd": r"(?m)^[^#:\n]++:(\S+)",
    "netrc": r"""(?<!\S)(?:password|account)\s+(?:"([^"\n]+)"|(\S+))""",
}


def by_shape(text: str, lowered: str) -> Iterator[Span]:
    for hints, regex, accepts in _SHAPES:
        if any(hint in lowered for hint in hints):
            yield from _found(regex, text, accepts)
    if any(hint in lowered for hint in (*_LOGIN_CALLS, "chararray")):
        yield from _in_logins(text)


def by_file_name(text: str, path: str) -> Iterator[Span]:
    """The files that keep passwords in a column."""
    name = path.replace("\\", "/").rpartition("/")[2].lower()
    for ending, regex in _BY_FILE_NAME.items():
        if name.removesuffix(".conf").endswith(ending):
            yield from _found(regex, text, _is_unmasked)


def _in_logins(text: str) -> Iterator[Span]:
    """Any argument that stands out, of a call that logs in or encrypts."""
    callee = rf"(?i:{'|'.join(_LOGIN_CALLS)})[\w.]{{0,30}}\("
    for found in re.finditer(rf"""{callee}([^()\n]{{0,300}}+)|("[^"\s]{{1,100}}+")\.toCharArray""", text):
        for string in re.compile(_STRING).finditer(text, *found.span(found.lastindex or 0)):
            follows_a_user = re.search(r"""["'], *$""", text[max(0, string.start() - 4) : string.start()])
            is_word_and_number = re.fullmatch(r"[A-Z][a-z]{3,}\d{2,}", string[1]) and _is_password(string[1])
            if stands_out(string[1]) or (follows_a_user and is_word_and_number):
                yield string.span(1)


def _found(regex: str, text: str, accepts: Callable[[str], bool]) -> Iterator[Span]:
    for found in re.finditer(regex, text):
        if accepts(found[found.lastindex or 0]):
            yield found.span(found.lastindex or 0)
