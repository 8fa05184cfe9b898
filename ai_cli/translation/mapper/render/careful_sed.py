"""Makes a `sed -i` right for CRLF, a byte-order mark, `#!` and links."""

import re

from ai_cli.shell.quoting import quote
from ai_cli.translation.mapper.render.text_files import TextFile

_BOM = r"\xEF\xBB\xBF"
_BLANKS_AT_EDGE = r"\[\[:space:\]\]\*\$|(?<=\^)\[\[:space:\]\]\*\$?"  # these take in a carriage return


def depends_on(script: str) -> set[str]:
    """Which of "cr" and "bom" would change what this regex, or this script of sed's, does."""
    escapes = re.findall(r"\\.", script)
    regex = re.sub(r"s/([^/]*)/[^/]*/", r"\1/", re.sub(rf"\\.|{_BLANKS_AT_EDGE}", "_", script))
    is_open = re.search(r"\.|\[\^|\[:space:\]", regex)
    sees_end = (is_open or re.search(r"\$[/')]", regex) or r"\n" in escapes) and r"\r" not in escapes
    return {name for name, holds in (("cr", sees_end), ("bom", is_open or "^" in regex)) if holds}


def sparing_shebang(script: str) -> str:
    """Has a script that deletes comments leave the `#!` line."""
    return re.sub(r"(/\^(\[\[:space:\]\]\*)?#/d)", r"/^#! *\\//!{\1;}", script)


def scripts(script: str, file: TextFile, is_bsd: bool) -> list[str]:
    """The words to give sed in place of this quoted script."""
    script = re.sub(r"^(\d*)G$", r"'\1s/$/\\n/'", script) if file.has_cr else script
    if file.unended and not (file.unsure or file.mixed) and re.fullmatch(r"'s/[^/]*\$/\\r/'", script):
        script = "'$!" + script[1:]  # a carriage return belongs before a newline
    needs = depends_on(re.sub(r"(?<=[\d/$!])r .*", "", script))
    before: list[str] = []
    after: list[str] = []
    script = sparing_shebang(script) if file.shebang else script
    if file.shebang and (top := re.fullmatch(r"'1s/\^/(?!#!)(.*)\\n/'", script)):
        script = rf"'1{{/^#!/!s/^/{top[1]}\n/; /^#!/s/$/\n{top[1]}/;}}'"
    cr, bom = file.has_cr and "cr" in needs, file.bom and "bom" in needs
    inner = r"s/\n/\r&/g; " * (r"\n" in script)
    if bom or (cr and (file.mixed or file.unsure)):
        # The hold space keeps the line as it was, to tell what it should get back.
        after, inner = ([inner.rstrip("; ")], "") if cr and inner and file.crlf else ([], inner)
        before += ["h", *[r"s/\r$//"] * cr, *[f"1s/^{_BOM}//"] * bom]
        after += [
            "x",
            *[rf"/\r$/{{x; {inner}s/$/\r/; x;}}"] * cr,
            *[f"/^{_BOM}/{{x; s/^/{_BOM}/; x;}}"] * bom,
            "x",
        ]
    elif cr:
        before.append(r"s/\r$//")
        after.append(inner + "$!" * file.unended + r"s/$/\r/")
    if not before:
        return [script]
    first, last = ("; ".join(part) for part in (before, after))
    if is_bsd:  # its sed knows neither escape
        first, last = (part.replace(r"\r", "\r").replace(_BOM, "\ufeff") for part in (first, last))
    return ["-e", quote(first), "-e", script, *["-e", quote(last)] * bool(last)]
