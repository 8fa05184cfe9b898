"""Finds secrets that a document's structure gives to a name: XML, YAML blocks, and name and value pairs."""

import re
from collections.abc import Iterator

from ai_cli.safety.masking.formats import Format
from ai_cli.safety.masking.mentions import REACH, Mention, Span, string_at
from ai_cli.safety.masking.values import is_literal, looks_generated, looks_like_password

_CONTENT = r"\s*+(?:<!\[CDATA\[(.*?)\]\]>|([^<>\n]*[^<>\s]))\s*</"
_NAME_FIELD = r"""(?i:name|key|variable)["']?\s*[:=]>?\s*["']?"""
_VALUE_FIELD = r"""["']?\b(?:[A-Za-z]*[vV]alue|[dD]efault)["']?[ \t]*[:=]>?[ \t]*"""
_PLAIN_SCALAR = r"(?![!*&|>{\[\"'])(?:[^\s,}]|[,}](?=\S)| (?=[^\s#}]))+"
_HTML_TEXT = r"<(?:label|a|span|div|p|button|t[dh]|h\d|li|option|legend|string|data)\b[^<>]*"


def in_markup(mention: Mention) -> Span | None:
    """`<password>…<`, `<add key="Password" value="…">` and `<key>Password</key><string>…<`."""
    if mention.follows(r"<(?:\w+:)?"):
        found = mention.precedes(rf"(?:\s[^<>]*)?(?<!/)>(?:\s*<[vV]alue>)?{_CONTENT}")
        return _content(mention, found) if found else _value_attribute(mention, "")
    if mention.before.endswith(">"):
        found = mention.precedes(rf"</[\w:-]*(?i:name|key)>\s*<[\w:-]*(?i:value|string)>{_CONTENT}")
        return _content(mention, found)
    tag = mention.text[max(0, mention.start - REACH) : mention.start].rpartition("<")
    if not (tag[1] and ">" not in tag[2] and mention.follows(r"""(?i:name|key|id)=["']""")):
        return None
    if re.match(_HTML_TEXT, "<" + tag[2]):
        mention = mention._replace(format=Format.TRANSLATIONS)
    found = mention.precedes(rf"[^<>]*(?<!/)>(?:\s*<value>)?{_CONTENT}")
    return _value_attribute(mention, tag[2]) or _content(mention, found)


def in_pair(mention: Mention) -> Span | None:
    """The `value` beside `name: DB_PASSWORD`, or the `default` inside a block of that name."""
    if mention.follows(rf"{_NAME_FIELD}[\w/-]*"):
        other = r"""(?:(?:["']?(?i:type|description)["']?[ \t]*[:=][^\n{},]*,?|#[^\n]*\n)\s*){0,3}"""
        if field := mention.precedes(rf"""["']?,?\s*{other}{_VALUE_FIELD}"""):
            return _scalar(mention, field.end())
        start = max(0, mention.start - REACH)
        earlier = re.compile(rf"(?:- +|\{{\s*){_VALUE_FIELD}(?=[^\n{{}}]*\s*[\"']?{_NAME_FIELD}$)")
        field = earlier.search(mention.text, start, mention.start)
        return _scalar(mention, field.end()) if field else None
    if field := mention.precedes(rf"""["']?[ \t]*[:=]?[ \t]*\{{[^{{}}]*?{_VALUE_FIELD}"""):
        return mention.quoted(field.end())
    if mention.follows(r"""- +["']?--""") and (item := mention.precedes(r"""["']? *\n *- +(?!["']?-)""")):
        return _scalar(mention, item.end())
    return None


def in_block(mention: Mention) -> Span | None:
    """A YAML value on the lines below its name."""
    if mention.format is Format.CODE or mention.before.strip(" -\"'"):
        return None
    if not (head := mention.precedes(r"""["']?:[ \t]*([|>][-+\d]*)?[ \t]*\n""")):
        return None
    start, end = _indented(mention.text, head.end(), len(mention.before))
    if head[1]:
        first = mention.text[start : min(end, start + REACH)].partition("\n")[0].rstrip()
        return (start, end) if mention.judged((start, start + len(first))) else None
    block = mention.text[start:end]
    if field := re.search(r"(?m)^ *(?:value|[dD]efault): +", block[:REACH]):
        return _scalar(mention, start + field.end())
    is_one_word = re.fullmatch(r"(?:- )?(\S*[^\s:])", block)
    if is_one_word and (mention.format is Format.SETTINGS or looks_like_password(is_one_word[1])):
        return _scalar(mention, start + is_one_word.start(1))
    return None


def in_kubernetes_secrets(text: str) -> Iterator[Span]:
    """All the data of a Secret, under any name."""
    start = 0
    for document in re.split(r"(?m)(?=^---|^- apiVersion)", text):
        if re.search(r"""\bkind"?: *["']?Secret\b""", document):
            done = 0
            for data in re.finditer(r"""(?m)^( *)"?(?:stringData|data)"?: *\{? *\n""", document):
                if data.start() >= done:
                    first, done = _indented(document, data.end(), len(data[1]), reach=len(document))
                    yield from _entries(text, start + first, start + done)
        start += len(document)


def in_dotenv(text: str) -> Iterator[Span]:
    """A value that looks generated, under any name."""
    for found in re.finditer(r"""(?m)^(?:export )?\w++ *= *["']?([^\s"']++)["']? *(?:#|$)""", text):
        is_address = re.search(r"\.[a-z]{2,}(?::\d+)?$|^[a-z\d]+(?:[-.][a-z\d]{1,12})+$", found[1][:REACH])
        if is_literal(found[1]) and looks_generated(found[1]) and not is_address:
            yield found.span(1)


def _entries(text: str, start: int, end: int) -> Iterator[Span]:
    entry = re.compile(r"""(?<![\w."-])[\w."-]++: +(?:[|>][-+]? *\n|["']?([^\n]*[^\s"',]))""")
    while found := entry.search(text, start, end):
        if found[1] is None:
            indent = found.start() - text.rfind("\n", 0, found.start()) - 1
            span = _indented(text, found.end(), indent, reach=end - found.end())
        else:
            span = found.span(1)
        if is_literal(text[slice(*span)]):
            yield span
        start = max(found.end(), span[1])


def _indented(text: str, position: int, indent: int, reach: int = 16_000) -> Span:
    """The lines from here on that are indented by more than `indent`, without the space around them."""
    end = position
    for line in re.compile(r"( *+)([^\n]*+)\n?").finditer(text, position, position + reach):
        if line[2] and len(line[1]) <= indent:
            break
        end = line.end()
    block = text[position:end]
    start = end - len(block.lstrip())
    return start, start + len(block.strip())


def _scalar(mention: Mention, position: int) -> Span | None:
    text = mention.text
    if span := string_at(text, position, mention.format):
        return mention.judged(span)
    plain = re.compile(_PLAIN_SCALAR).match(text, position, position + 8 * REACH)
    return mention.judged(plain.span()) if plain and mention.format is not Format.CODE else None


def _content(mention: Mention, found: re.Match[str] | None) -> Span | None:
    return mention.judged(found.span(found.lastindex or 0)) if found else None


def _value_attribute(mention: Mention, tag_so_far: str) -> Span | None:
    tag = tag_so_far + mention.name + mention.after.partition(">")[0]
    found = re.search(r"\s(?i:value|content|default(?:value)?)=", tag)
    return mention.quoted(mention.start - len(tag_so_far) + found.end()) if found else None
