"""Makes a `sed -i` right for CRLF, a byte-order mark, `#!` and links."""

import re

from ai_cli.shell.quoting import quote
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.render.filters import by_draft
from ai_cli.translation.mapper.render.text_files import TextFile

_BOM = r"\xEF\xBB\xBF"
_BLANKS_AT_EDGE = r"\[\[:space:\]\]\*\$|(?<=\^)\[\[:space:\]\]\*\$?"  # these take in a carriage return
# All drafts are made first, so that a file with two names in the set is changed once.
_THROUGH_LINKS = (
    'for f; do {} "$f" > "$f.tmp~" || failed=1; done; '
    'for f; do [ "$failed" ] || cp "$f.tmp~" "$f" || failed=1; rm -f "$f.tmp~"; done; exit ${{failed:-0}}'
)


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


def adapted(call: list[str], word: str, file: TextFile, is_many: bool, env: Environment) -> str:
    """`call` is sed with its options and script, and `word` stands for the file or the files."""
    *options, script = call
    is_bsd = env.dialect_for("sed") == "bsd"
    scripts = _scripts(script, file, is_bsd)
    scripts = scripts[options[-1] == scripts[0] == "-e" :]
    if not (file.hard_linked or (file.link and is_bsd)):
        return " ".join([*options, *["--follow-symlinks"] * file.link, *scripts, word])
    # sed -i would put a new file in the link's place.
    at = next(at for at, option in enumerate(options) if option.startswith("-i"))
    suffix = options[at + 1].strip("'") if is_bsd else options[at][2:]
    plain = " ".join([*options[:at], *options[at + 1 + is_bsd :], *scripts])
    if is_many:
        backups = f'for f; do cp -p "$f" "$f"{suffix} || exit; done; ' * bool(suffix)
        return f"sh -c {quote(backups + _THROUGH_LINKS.format(plain))} _ {word}"
    return f"cp -p {word} {word}{suffix} && " * bool(suffix) + by_draft(f"{plain} {word}", file.path, env)


def _scripts(script: str, file: TextFile, is_bsd: bool) -> list[str]:
    """The words to give sed in place of this quoted script."""
    script = re.sub(r"^(\d*)G$", r"'\1s/$/\\n/'", script) if file.has_cr or file.bom else script
    if file.unended and not (file.unsure or file.mixed) and re.fullmatch(r"'s/[^/]*\$/\\r/'", script):
        script = "'$!" + script[1:]  # a carriage return belongs before a newline
    edit = re.sub(r"(?<=[\d/$!])r .*", "", script)
    needs = depends_on(edit)
    script = sparing_shebang(script) if file.shebang else script
    if file.shebang and (top := re.fullmatch(r"'1s/\^/(?!#!)(.*)\\n/'", script)):
        script = rf"'1{{/^#!/!s/^/{top[1]}\n/; /^#!/s/$/\n{top[1]}/;}}'"
    cr = file.has_cr and "cr" in needs
    bom = file.bom and ("bom" in needs or bool(re.search(r"[\d/!]d\b", edit)))
    breaks = r"s/\n/\r&/g; " * (cr and r"\n" in script)
    if bom or (cr and (file.mixed or file.unsure)):
        # The hold space has the lines since the last that was printed, to tell what this one should get back.
        first = "H; 1h" + r"; s/\r$//" * cr + f"; 1s/^{_BOM}//" * bom
        always, own = (breaks, "") if file.crlf and not file.mixed else ("", breaks)
        restore = rf"/\r$/{{x; {own}s/$/\r/; x;}}; " * cr + f"/^{_BOM}/{{x; s/^/{_BOM}/; x;}}; " * bom
        last = f"{always}x; {restore}s/.*//; x"
    elif cr:
        first, last = r"s/\r$//", breaks + "$!" * file.unended + r"s/$/\r/"
    else:
        return [script]
    if is_bsd:  # its sed knows neither escape
        first, last = (part.replace(r"\r", "\r").replace(_BOM, "\ufeff") for part in (first, last))
    return ["-e", quote(first), "-e", script, "-e", quote(last)]
