"""Recognises inline code that only computes and prints. Such code runs with no undo, so each language has
a short list of what is allowed, and all else is unknown.
"""

import re
from typing import TYPE_CHECKING

from ai_cli.safety.effects import roles
from ai_cli.safety.effects.values import is_known

if TYPE_CHECKING:
    from ai_cli.safety.effects.invocation import Invocation

_MAX_LENGTH = 2000
_NUMBER = r"(?:0x[0-9a-fA-F]+|\d+(?:\.\d+)?(?:e\d+)?)(?!\w)"

# Node, Ruby and PHP: calls of listed names on literals. There are no variables, and no ways to name a
# function by a string.
_STRING = r"""'[^'\\]*'|"(?:[^"\\$#]|\\[nt])*\""""
_NAMES = {
    "node": """console log Math PI E abs ceil floor max min pow random round sqrt log2 log10 JSON parse
        stringify new Date now toISOString getTime getFullYear Number String parseInt parseFloat toFixed
        toString length toUpperCase toLowerCase trim split join reverse repeat encodeURIComponent
        decodeURIComponent btoa atob process version versions node v8 platform arch cwd true false null""",
    "ruby": """puts print p Math PI sqrt log Time now to_i to_f to_s round abs sum max min length size
        upcase downcase reverse split join rand RUBY_VERSION RUBY_PLATFORM""",
    "php": """echo print PHP_EOL PHP_VERSION PHP_OS PHP_INT_MAX phpversion time date strtotime pow sqrt
        round abs rand strlen strrev strtoupper strtolower md5 sha1 base64_encode base64_decode
        urlencode urldecode""",
}

_PERL_FLAGS = set("eEnplaw0123456789Fi")
_PERL_WORDS = """BEGIN END abs and chomp chr cmp defined else elsif eof eq for foreach hex if int join
    keys last lc lcfirst length localtime map my ne next not oct or ord print printf rand reverse say
    scalar split sprintf sqrt substr time uc ucfirst unless values while x"""
_BEFORE_A_REGEX = ("if", "unless", "and", "or", "not", "print", "split", "while", "keys", "values")
_PERL_VARIABLE = r"\$(?:[a-z]\w*+|[_F]\b|[1-9]\b|[.&])(?!['`]|::)"
_PERL_TEXT = rf"(?:{_PERL_VARIABLE}(?:\[-?\d+\])?+(?![\[{{]|->)|\\[^cN]|[^$@\\%s])*+"
# No interpolation and no `(?{ })`: a `$` is only the end of the line.
_PERL_REGEX = r"(?:\\[^cNpP]|\$(?=[)|%s])|\((?![?*])|\(\?(?=[:=!i]|<[=!])|[^$@\\(%s])*+"
_PERL_VALUES = [
    _NUMBER,
    rf"{_PERL_VARIABLE}|(?:\$#F\b|@[a-z]\w*+|@F\b)(?!['`]|::)",
    r"'[^'\\]*'",
    '"' + _PERL_TEXT % '"' + '"',
    *(f"m{d}{_PERL_REGEX % (d, d)}{d}[gims]*+(?!\\w)" for d in "/!"),
    *(f"s{d}{_PERL_REGEX % (d, d)}{d}{_PERL_TEXT % d}{d}[gimsr]*+(?!\\w)" for d in "/!#"),
    r"(?:tr|y)/(?:[^/\\]|\\[^cN])*+/(?:[^/\\]|\\[^cN])*+/[cdsr]*+(?!\w)",
]
_PERL_TERMS = rf"/{_PERL_REGEX % ('/', '/')}/[gims]*+(?!\w)|%[a-z]\w*+(?!['`]|::)"
_PERL_OPERATORS = r"=~|!~|==|!=|&&|\|\||\+\+|--|\.\.|[-+.]=|[(\[{,;=!+.]|-(?![>A-Za-z])"
_PERL_BINARY = r"<=>|[<>]=?(?!<)|\*\*?=?|/(?!/)|%|[?:]"


def is_harmless(call: "Invocation", code: str) -> bool:
    """Whether inline code only computes and prints. If so, notes the files that it reads."""
    language = call.arguments.command["names"][0]
    if not is_known(code) or len(code) > _MAX_LENGTH or not code.isascii():
        return False
    if language == "python":
        return _is_harmless_python(call, code)
    arguments = call.arguments
    if len(arguments.values("-e") + arguments.values("-p") + arguments.values("-r")) != 1:
        return False  # several pieces are joined, and a script on the input may be more than it seems
    if language == "perl":
        return _has_plain_arguments(call) and is_harmless_perl(code)
    is_plain = call.program.startswith(language) and len(arguments.flags) == 1 and not call.operands
    return language in _NAMES and is_plain and is_plain_expression(code, language)


def _is_harmless_python(call: "Invocation", code: str) -> bool:
    """Whether a Python one-liner is harmless. `-W` imports the module of the warning that it names."""
    from ai_cli.safety.effects.handlers.python import may_import_local_code
    from ai_cli.safety.effects.harmless_python import files_read

    files = files_read(code)
    if files is None or call.arguments.has("-W") or may_import_local_code(call):
        return False
    for name in files:
        roles.apply(call, "read", [name])
    return True


def is_plain_expression(code: str, language: str) -> bool:
    pieces = re.findall(rf"{_NUMBER}|{_STRING}|[A-Za-z_]\w*|\*\*|::|[^ ]", code)
    names = _NAMES[language].split()
    for before, piece in zip([";", *pieces], pieces, strict=False):
        is_literal = re.fullmatch(f"{_NUMBER}|{_STRING}", piece)
        follows_value = before == ")" or re.fullmatch(f"{_NUMBER}|{_STRING}", before)
        if piece in ("*", "**", "/", "%"):  # anywhere else these may start a regex, a string or a comment
            allowed = follows_value
        elif piece == "(":  # PHP calls the function that a string names
            allowed = not follows_value and not (language == "php" and before.startswith("PHP_"))
        else:
            allowed = is_literal or piece in (*names, "::", *"+-.,;)")
        if not allowed:
            return False
    return True


def _has_plain_arguments(call: "Invocation") -> bool:
    """Whether all arguments are plain file names. `perl -n` opens `>a` for writing and runs `a|`."""
    call.ledger.vague += not all(map(is_known, call.operands))
    plain_names = all(re.fullmatch(r"[^<>|+&\s\0][^|\0]*", word) for word in call.operands)
    return plain_names and all(flag.written[1:] in _PERL_FLAGS for flag in call.arguments.flags)


def is_harmless_perl(code: str) -> bool:
    """Whether Perl code only computes and prints.

    Every piece must be a listed one, at a place where Perl can read it in only one way.
    """
    code = code.strip(" ")
    at, last = 0, ";"  # the last piece; "value" for any value
    values = "|".join(_PERL_VALUES)
    while at < len(code):
        rest = code[at:].lstrip(" ")
        spaced, at = len(code) - len(rest) > at, len(code) - len(rest)
        after_value = last in ("value", ")", "]")
        wants_term = last in _BEFORE_A_REGEX or not (
            after_value or last.isalpha() or last in ("}", "++", "--")
        )
        if found := re.match(values, rest) or (wants_term and re.match(_PERL_TERMS, rest)):
            piece = "value"
        elif found := re.match(r"[A-Za-z]\w*+(?!['`]|::)|[])}]", rest):
            piece = found[0]
            if piece not in (*_PERL_WORDS.split(), *"])}"):
                return False
        elif found := re.match(_PERL_OPERATORS, rest):
            piece = found[0]
            if last + piece in ("][", "]{", "](", "}[", "}{", "}(", ")[", ")(", "value("):
                return False  # these follow a reference, which a string can stand for
        elif after_value and (found := re.match(_PERL_BINARY, rest)):
            piece = found[0]
            if spaced and not rest[found.end() :].startswith(" "):
                return False  # in `print $a /b/` the slash starts a regex
        else:
            return False
        at, last = at + found.end(), piece
    return not re.search(r"\n|[?*]\{", code)
