"""Finds the value that is given to a secret's name: by an operator, a call, a flag or a directive."""

import re

from ai_cli.safety.masking.commands import is_switch
from ai_cli.safety.masking.formats import Format
from ai_cli.safety.masking.mentions import REACH, Mention, Span, string_at
from ai_cli.safety.masking.names import Likelihood, has_stem, words_of
from ai_cli.safety.masking.values import looks_generated, looks_like_password, stands_out

_CLOSER = r"""(?:\\?["'`]\]?|\]|\*\*|&quot;)?"""
_OPENING_QUOTE = r"""[bBrRuUfFLNE@]{0,2}\\?["'`“\u2018]|&quot;"""
_TYPE = (
    r"""[? ]?:[ \t]*[&\w](?:[\w.&|?<> ]|'static|\[[^=\n]{0,60}\]){0,60}?[ \t]|[? ]?:[ \t]*\w+|\[\w*\]"""
    r"| +(?:(?i:as +)?(?i:string)|\[\]byte|(?i:n?varchar2?)\(\d+\)|\{ *get;[\w; ]*\})"
)
_OPERATOR = r"[ \t]*(===?|!==?|=>|(?::|::|\?|\|\||\?\?)?=|<-|:(?!:)(?:\*\*)?)[ \t]*"
# What may stand between `=` and a literal without making it something else
_WRAPPERS = (
    r"(?:\s*+(?:\[\]byte|[(\[{&]|\\(?=\s)|!!str |(?:new )?(?:(?:[\w.]*\.)?"
    r"(?:Secret\w*|String|Some|of|str|bytes|from|Field|Ptr|b64decode|[Ss]ensitive|PASSWORD|password"
    r"|[Hh]ash\w*|bcrypt|md5|crypt)|\w+::(?:from|new|make))\((?:default=)?)){0,4}\s*+"
)
_FALLBACK = (
    r"""(?:\bor |\|\||\?\?|\?:|\b(?:unwrap_or(?:_else)?|[oO]rElse|[dD]efault)\((?:\|_?\|)?"""
    r"""|\b(?:default|fallback|defaultValue) ?[=:]|envDefault:"""
    r"""|(?i:env\w*|environ\.get|ENV\.fetch)\(["']\w+["'],) *"""
)
_SETTER = (
    r"(?i:define|\b(?:set|put|add|with|insert|append|header|fill|type|str\w*cpy|fetch|string)\w*|env\w*"
    r"|[.:]get(?:OrElse|OrDefault|Property|string)?)"
)
_LINE_START = r"""(?i)[\s#;/*-]*(?:(?:export|set|setx|env|arg|local|readonly|declare)(?: -\w+)* +)?["']?"""
# In notes, what stands before "password:"
_OWNER = r"(?i)[*-]? ?(?:wi-?fi|db|database|admin|root|router|vpn|e?mail|bank|server|my) "
_DIRECTIVE = (
    r"(?i)\s*(?:env|arg|setenv|setx|set(?: -\w+)*|\w+_param|define|option)?\s*"
    r"|.*\b(?:(?:login|username) \S+|config(?:ure)?(?: set| --\w+)*) +"
)
_WORD = r"""(?:[^\s'"`<>;&|,\\]|,(?![\s'"]|[\w.-]+[=:]|$)|\\[^nrt"'\s])"""
# YAML's tags, aliases, blocks and collections, a comment, and nsswitch.conf's list
_NOT_A_SCALAR = r"""![A-Za-z]+(?: |$)|\*[a-z_-]+$|[|>][-+\d]*$|[\[{](?:$|[ "'\]}])|[&#]\s|&\w+$|files\b"""
_EXPRESSION = r"[-+!*&]*[A-Za-z_$][\w$]*+(?:(?:\??\.|->|::)[A-Za-z_]\w*+)*+"
# A short word before `=` is a type.
_START_OF_CODE = rf"(?:await |new )?({_EXPRESSION})([(\[<]|[,;)]| [|?+]|(?<![a-z]{{8}}) =| or | if )?"


def assigned(mention: Mention) -> Span | None:
    """`name = value` in any language's spelling, with or without a type."""
    if mention.before.endswith("${"):
        default = mention.precedes(r"(?::[-=]?|[-=])([^{}?+\n][^{}\n]*)\}")
        return mention.judged(default.span(1)) if default else None
    if mention.follows(r"(?:\s|v-bind):") and mention.after.startswith('="'):
        return None  # an expression in a Vue template
    is_quoted_whole = mention.format is Format.SETTINGS and mention.follows(r'(?:=|- )"')  # "NAME=two words"
    if is_quoted_whole and (value := mention.precedes(r'=([^"=;&\n]+)"')):
        return mention.judged(value.span(1))
    typed = mention.precedes(rf"(?:{_TYPE}) *= *(?!=)")
    if typed and (found := _literal(mention, typed.end())):
        return found
    if not (operator := mention.precedes(rf"{_CLOSER}{_OPERATOR}|[\"'] (to) ")):
        return None
    if mention.follows(r"""\? *["']|\bcase ["']?|\? """) and operator[1] == ":":
        return None
    is_quoted = re.compile(_OPENING_QUOTE).match(mention.text, operator.end())
    if mention.format is Format.UNKNOWN and operator[0].endswith("= ") and is_quoted:
        mention = mention._replace(format=Format.CODE)
    if operator[1] in ("==", "===", "!=", "!==") or operator[2]:
        return mention.quoted(operator.end()) if operator[1] or mention.follows(r"[(,]\s*\"|^\s*\"") else None
    if mention.name == "pass" and mention.format is Format.CODE and not _is_credential(mention):
        mention = mention.at_most(Likelihood.LOW)  # as likely the opposite of "fail"
    if is_quoted:
        return _literal(mention, operator.end()) or _unclosed(mention, operator.end())
    return _literal(mention, operator.end()) or _bare(mention, operator)


def passed(mention: Mention) -> Span | None:
    """`setPassword("…")`, `define("DB_PASSWORD", "…")` and `["--password", "…"]`."""
    if mention.chance > Likelihood.LOW and (call := mention.precedes(r"(?:\.[eE]quals)?[({]\s*")):
        span = mention._replace(format=Format.CODE).quoted(call.end())
        is_one_of_several = span and mention.text.startswith(",", span[1] + 1)
        return (
            span if span and (not is_one_of_several or looks_generated(mention.text[slice(*span)])) else None
        )
    if comma := mention.precedes(r"""["']?,\s*(?:(?:default|fallback|value) ?[=:] ?)?"""):
        span = string_at(mention.text, comma.end(), mention.format)
        if span is None or mention.text.startswith("-", span[0]):
            return None
        if "=" in comma[0] or mention.follows(rf"""{_SETTER}[( ]\s*["':]?[#-]*|["']--|\{{"""):
            return mention.judged(span)
        value = mention.text[slice(*span)]
        is_pair = mention.follows(r"""[(\[] *["']""") and looks_like_password(value) and not has_stem(value)
        return mention.judged(span) if is_pair else None
    is_looked_up = "env." in mention.name or mention.follows(r"""(?i:env[\w.]*)[(\[]["']""")
    if is_looked_up and (fallback := mention.precedes(r"""(?:["'][)\]])? *(?:\|\||\?\?|\?:|or) *""")):
        return mention.quoted(fallback.end())
    if default := mention.precedes(r""" +string +`[^`\n]*?(?:envDefault|default):"""):
        return mention.quoted(default.end())
    typed_in = mention.precedes(r"""["'\]]+\)\.(?:send_keys|sendKeys|fill|type)\(""")
    return mention.quoted(typed_in.end()) if typed_in else None


def spaced(mention: Mention) -> Span | None:
    """`--password value`, `ENV DB_PASSWORD value` and `requirepass value`."""
    if not (gap := mention.precedes(r"\]?[ \t]+(?:(is:?|for [^\s:]{1,60}:|-|[05789])[ \t]+)?(?=\S)")):
        return None
    is_flag = bool(mention.follows(r"(?<![\w-])--?"))
    if (
        is_flag
        and not mention.before.endswith("--")
        and re.match("(?i)h?p(?!ass|w|riv|roxy|in)", mention.name)
    ):
        return None  # `-psecret`, where the name is the password itself
    is_directive = not gap[1] and bool(re.fullmatch(_DIRECTIVE, mention.before))
    if span := string_at(mention.text, gap.end(), mention.format):
        is_statement = mention.follows(r"(?i:define|with|encrypted|login|(?:user|role) \S+) +|[{ ]:")
        is_sure = is_flag or is_directive or is_statement or looks_like_password(mention.text[slice(*span)])
        return mention.judged(span) if is_sure and (is_flag or mention.name.lower() != "pass") else None
    span = _word_at(mention, gap.end())
    value = mention.text[slice(*span)]
    if value.startswith(("-", "=", "#", "(")) or mention.before.endswith("/"):
        return None
    if is_flag:
        is_sure = (
            mention.format in (Format.SHELL, Format.SETTINGS)
            or not value.isalpha()
            or _is_last(mention, span)
        )
        # Its user may believe that the flag takes one.
        is_operand = not looks_like_password(value) and is_switch(f"--{mention.name}", mention.before)
        return mention.judged(span) if is_sure and not (value.isupper() or is_operand) else None
    if mention.format is Format.CODE:
        return None
    if mention.name in ("PASS", "passwd") or value.endswith("."):
        return None
    if is_directive and (_is_last(mention, span) or mention.follows(r"login \S+ +")):
        is_heading = mention.format is Format.UNKNOWN and mention.name.istitle()
        return mention.at_most(Likelihood.LOW if is_heading else Likelihood.HIGH).judged(span)
    is_stated = gap[1] and mention.chance is Likelihood.HIGH and _is_last(mention, span)
    is_compound = value.isalpha() and len(words_of(value)) > 1  # as no word of a message is
    return (
        mention.at_most(Likelihood.HIGH if is_compound else Likelihood.LOW).judged(span)
        if is_stated
        else None
    )


def nearby(mention: Mention) -> Span | None:
    """Where the syntax is none of those, a later value on the line that can hardly be anything else."""
    if mention.chance is not Likelihood.HIGH or mention.format is Format.TRANSLATIONS:
        return None
    line = mention.after.partition("\n")[0]
    if not re.search(r"[A-Za-z][\d!@#$%^&*]|\d[A-Za-z]", line):
        return None
    if mention.format is not Format.CODE:
        words = re.finditer(r"""[^\s"'`|,;:]*[^\s"'`|,;:.]""", line)
        values = (word for word in words if word.end() < REACH and stands_out(word[0]))
    else:
        strings = re.finditer(r"""(?<=["'`:])[^\s"'`:]++(?=["'`](?!\]|\s*:))""", line.partition("; //")[0])
        values = (string for string in strings if stands_out(string[0]) or _is_word_and_number(string[0]))
    found = next(values, None)
    return (mention.end + found.start(), mention.end + found.end()) if found else None


def _is_word_and_number(value: str) -> bool:
    return (
        bool(re.fullmatch(r"[A-Za-z]{5,}\d+!?", value)) and looks_like_password(value) and not has_stem(value)
    )


def _literal(mention: Mention, position: int) -> Span | None:
    """A string, also inside a constructor, as the last of a tuple, or as the default of a look-up."""
    text = mention.text
    if text.startswith("\n", position):
        is_continued = mention.format is Format.CODE and ":" not in text[position - 2 : position]
        return mention.quoted(_skip(r"\s*", text, position)) if is_continued else None
    if re.fullmatch(r"\s*\w+, *", mention.before):
        position = _skip(r"""["'][^"'\n]*["'], *""", text, position)
    start = position if string_at(text, position, mention.format) else _skip(_WRAPPERS, text, position)
    if found := string_at(text, start, mention.format):
        is_key = re.compile(r"""["']+\s*(?::|=>)""").match(text, found[1])
        is_item = text[position:start].strip() in ("[", "{")
        if is_item and (is_key or not looks_like_password(text[slice(*found)])):
            return None
        return mention.judged(found)
    line = text[position : position + REACH].partition("\n")[0]
    if ('"' in line or "'" in line) and (fallback := re.search(_FALLBACK, line)):
        own = re.sub(r"\([^()]*\)|\[[^][]*\]", "", line[: fallback.start()])
        is_argument = "(" in own and fallback[0][0] in "o|?" and not fallback[0].startswith("orE")
        is_own = not (is_argument or ";" in own or ")" in own or "," in own.partition("(")[0])
        return mention.quoted(position + fallback.end()) if is_own else None
    return None


def _unclosed(mention: Mention, position: int) -> Span | None:
    """Reads a string with no closing quote, as in output that is cut off."""
    rest = re.compile(r"""["']([^\s"'`]+) *(?:\n|$)""").match(mention.text, position, position + REACH)
    return mention.judged(rest.span(1)) if rest and looks_generated(rest[1]) else None


def _bare(mention: Mention, operator: re.Match[str]) -> Span | None:
    position, is_colon = operator.end(), operator[1].startswith(":") and operator[1] != ":="
    is_tight = operator[0] == "="
    if is_colon and mention.before.endswith("/"):  # a path in a message
        return None
    if operator[0] == "= " and mention.format is Format.SHELL and mention.name.isupper():  # `NAME= command`
        return None
    span = _word_at(mention, position)
    word = mention.text[slice(*span)]
    if mention.format is Format.CODE:
        return mention.judged(span) if _is_text_in_code(mention, word, is_tight) else None
    if mention.format is not Format.SETTINGS and _is_code(mention, span, operator[0]):
        return None
    starts_line = len(mention.before) < REACH and re.fullmatch(_LINE_START, mention.before)
    phrase = re.compile(r"(?m)[a-z]+(?: [a-z]+){2,6}(?= *$)").match(mention.text, position, position + REACH)
    if is_colon and phrase and re.fullmatch(_OWNER, mention.before):
        return mention.judged(phrase.span())
    if starts_line and mention.format is not Format.SHELL:
        return _rest_of_line(mention, position, span, is_tight)
    if is_colon and not (mention.follows(r"[{,] *") or re.match(r"""\\?["']""", mention.after)):
        is_sure = _is_last(mention, span) and mention.chance is Likelihood.HIGH and operator[0] != ":"
        if not (is_sure or looks_like_password(word)):
            return None
    if is_tight and mention.follows("[?&]") and mention.name == "key":
        mention = mention._replace(chance=Likelihood.MEDIUM)
    return mention.judged(span)


def _rest_of_line(mention: Mention, position: int, word: Span, is_tight: bool) -> Span | None:
    """The value of a line of settings, which may hold spaces and punctuation."""
    text = mention.text
    position = _skip(r"(?:&\w+|!!str|!unsafe) +(?=\S)", text, position)  # YAML's anchors and tags
    end = _skip(r"[^\n]*", text, position, reach=len(text))
    value = re.split(r"\s[#;]|\s\\\s*$", text[position:end], maxsplit=1)[0].rstrip()
    is_in_string = mention.before.endswith(('"', "'")) and not mention.after.startswith(('"', "'"))
    is_settings = mention.format is Format.SETTINGS
    has_more = (" " in value or not is_settings) and re.search(r"[;&, ] ?[\w.-]+(?:=[^=]|: )", value[:REACH])
    if is_in_string or has_more or value.endswith(","):
        return mention.judged(word)
    is_test_result = mention.name == "PASS" and not is_tight and not looks_generated(value)
    if is_test_result or re.match(_NOT_A_SCALAR, value):
        return None
    is_phrase = not (is_tight or mention.before) and re.fullmatch("[a-z ]+", value)
    if " " not in value or is_phrase or (is_settings and not mention.before.strip(" -")):
        return mention.judged((position, position + len(value)))
    is_sentence = not is_tight and value.partition(" ")[2].lstrip()[:1].isalpha()
    return mention.at_most(Likelihood.LOW if is_sentence else Likelihood.HIGH).judged(word)


def _word_at(mention: Mention, position: int) -> Span:
    """An unquoted value, without the punctuation around it."""
    text = mention.text
    position = _skip("pass:", text, position)  # openssl's
    end = _skip(rf"\$\{{[^{{}}\n]*\}}|\$?\{{\{{.*?\}}\}}|<[^<>\n]*>|{_WORD}*+", text, position)
    word = text[position:end]
    if len(word) == REACH and looks_generated(word):
        return position, _skip(r"[\w+/=.~-]*+", text, end, reach=len(text))
    for opener, closer in ("()", "[]", "{}"):
        if opener not in word:
            word = re.sub(rf"\{closer}\W*$", "", word)
    if mention.follows(r"/\^?"):  # sed's delimiter
        word = re.sub(r"/g?$", "", word)
    return position, position + len(word)


def _is_text_in_code(mention: Mention, word: str, is_tight: bool) -> bool:
    """Whether an unquoted word in a program is a number, or stands in a string or a comment."""
    before = mention.before + mention.after[:1]
    if word.isdigit():
        return mention.chance is Likelihood.HIGH
    is_in_string = before.count('"') % 2 or before.count("'") % 2
    is_expression = re.match(rf"{_EXPRESSION}[(\[]|[(\[{{/]|\w+\.[A-Za-z_]", word)
    if is_tight and (is_in_string or (mention.name.isupper() and not mention.before)):
        return not is_expression and not mention.follows(r"\(|, ")
    if is_in_string or re.search(r"#|//|^\s*(?:\*|--)", before):
        return not is_expression and looks_like_password(word) and "*" not in word[:2]
    return word.isalnum() and looks_generated(word) and not has_stem(word) and not word.startswith("0x")


def _is_code(mention: Mention, span: Span, operator: str) -> bool:
    """Whether an unquoted value, in text of no known format, reads as an expression or a type."""
    found = re.compile(_START_OF_CODE).match(mention.text, span[0], span[0] + REACH)
    if not found:
        return mention.text.startswith(("(", "[", "{"), span[0]) and operator != "="
    name, sequel = found.groups()
    if stands_out(name):
        return False
    if sequel in ("(", "[", "<"):
        return operator != "=" or not mention.name.isupper()
    if found.end(1) < span[1]:
        return False
    if operator == "=":  # a keyword argument
        return sequel in (",", ")") and bool(mention.follows(r"\(|, |^\s+"))
    if mention.format is Format.SHELL:
        return False
    words = words_of(name)
    if "." in name or (len(words) > 1 and has_stem(words[-1]) and ":" not in operator):
        return True
    if mention.follows(r"\b(?:const|let|var|val|String) +"):
        return True
    is_indented = mention.before.startswith((" ", "\t"))
    has_compound_target = operator == " = " and is_indented and ("." in mention.name or "," in mention.before)
    is_statement = sequel or has_compound_target or mention.name.startswith(("self.", "this."))
    return bool(is_statement or "=>" in operator) and not looks_like_password(name)


def _is_credential(mention: Mention) -> bool:
    """Whether `pass` is declared as a string, or stands near a user's name or a host."""
    if mention.follows(r"(?i:string) +\$?|\$"):
        return True
    around = mention.text[max(0, mention.start - REACH) : mention.end + REACH]
    return bool(re.search("(?i)user|login|host|auth", around))


def _is_last(mention: Mention, span: Span) -> bool:
    return bool(re.compile(r";?[ \t]*(?:\n|$|#)").match(mention.text, span[1], span[1] + REACH))


def _skip(regex: str, text: str, position: int, reach: int = REACH) -> int:
    found = re.compile(regex).match(text, position, position + reach)
    return found.end() if found else position
