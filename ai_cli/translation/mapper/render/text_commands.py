"""Rewrites a command that was written for plain text, so that it is right for the files at hand.

Patterns needn't know of CRLF, a missing last newline or a byte-order mark. Where one of a command's programs
would trip over them, its input is cleaned on the way in, and what it writes gets the file's own form back.
"""

import os
import re
from collections.abc import Iterator, Mapping
from itertools import pairwise

from ai_cli.shell.quoting import quote_path
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.values import Declined
from ai_cli.translation.mapper.render import filters, sed_edits
from ai_cli.translation.mapper.render.binary_files import BINARIES
from ai_cli.translation.mapper.render.text_files import TextFile

Call = list[str]  # its words, as they are written

_SEPARATORS = r" && | \|\| |; "
_QUOTED = r"""\$'(\\.|[^'\\])*'|'[^']*'|"(\\.|[^"\\])*"|\\.|\{\}"""
_GROUP = r"\([^()]*\)|\{ [^{}]*; \}"  # with no other inside it
_KEEP_LINES = {"cat", "head", "tail", "wc", "expand", "printf", "find", "xargs", "tee"}
_MOVE_LINES = {"sort", "uniq", "tac", "shuf"}
_END_LINES = {"grep", "awk", "sort", "uniq", "shuf", "cut", "paste", "comm", "join", "column"}
_LINE_TOOLS = {*_KEEP_LINES, *_MOVE_LINES, *_END_LINES, "sed", "tr", "rev", "fold"}
_READS_BYTES = r"(wc|head|tail)( -\S+)* -[cmf]\b|cat -\w*v"
_DECODERS = {"a PDF": "pdftotext {} -", "compressed": "gzip -dc {}", "UTF-16": "iconv -f UTF-16 -t UTF-8 {}"}
_PIECE = r"((^|/)x|part[._-]?|[_-])a[a-z]$|\.0\d\d$|\.part\d+$"  # as split names them
_OWN_ENDING = r"""{ORS = sub(/\r$/, "") ? "\r\n" : "\n"} """  # awk prints each line as it came
_BOM = r"\357\273\277"
_COUNT_LINES = (
    "'{n[FILENAME]++} END {for (i = 1; i < ARGC; i++) print n[ARGV[i]] + 0, ARGV[i]; "
    """if (i > 2) print NR, "total"}'"""
)


def adapted(command: str, files: Mapping[str, TextFile], keeps_endings: bool, env: Environment) -> str:
    """`files` go by the word that stands for each, and a set by `{}`.

    With `keeps_endings`, the output is a version of the input, and has its line endings wherever it goes.
    """
    if sort := re.fullmatch(r"(sort.*) -o (.+) \2", command):
        drafted = filters.by_draft(f"{sort[1]} {sort[2]}", files[sort[2]].path, env)
        return command if (result := adapted(drafted, files, keeps_endings, env)) == drafted else result
    links, at = _split(command, _SEPARATORS), 0
    calls = [call for link in links[::2] for call in _calls(link) if not _is_in_place(call)]
    while at < len(links):
        # `… > draft && cat draft > file` writes to that file.
        words, following = _words(links[at]), _words("".join(links[at + 2 : at + 3]))
        is_drafted = following[:2] == ["cat", words[-1]] and words[-1] not in files and len(following) == 4
        if _is_in_place(_own_call(words)[1]):
            links[at] = _edited_in_place(*_own_call(words), files, env)
        elif not any(map(_is_in_place, _calls(links[at]))):
            links[at] = _Pipeline(words, following[2:] * is_drafted, files, env).adapted(calls, keeps_endings)
        at += 4 if is_drafted else 2
    return "".join(links)


def _split(text: str, joint: str) -> list[str]:
    """The parts between the joints that are outside quotes and brackets, with each joint between them."""
    outline = re.sub(_QUOTED, lambda found: "_" * len(found[0]), text)
    while (flatter := re.sub(_GROUP, lambda found: "_" * len(found[0]), outline)) != outline:
        outline = flatter
    cuts = [0, *(at for found in re.finditer(joint, outline) for at in found.span()), len(text)]
    return [text[start:end] for start, end in pairwise(cuts)]


def _words(call: str) -> Call:
    return _split(call, " +")[::2]


def _nested(word: str) -> re.Match[str] | None:
    return re.fullmatch(r"(<\(|\{ )(.*)(\)|; \})", word)


def _calls(pipeline: str) -> Iterator[Call]:
    """Also the calls inside its groups, and those that find and xargs make."""
    for call in map(_words, _split(pipeline, r" \| ")[::2]):
        for inner in filter(None, map(_nested, call)):
            yield from (each for link in _split(inner[2], _SEPARATORS)[::2] for each in _calls(link))
        if not _nested(call[0]):
            yield _own_call(call)[1]


def _own_call(call: Call) -> tuple[Call, Call, Call]:
    """The call that gets the files of find or xargs, with the words before and after it. Else the whole."""
    if call[0] == "xargs" and "cat" in call:
        return call[: call.index("cat")], ["cat", "{}"], call[call.index("cat") + 1 :]
    if call[0] != "find" or "{}" not in call or "-exec" not in call:
        return [], call, []
    start, end = (len(call) - call[::-1].index(word) for word in ("-exec", "{}"))
    return call[:start], call[start:end] or call, call[end:]


def _is_many(word: str) -> bool:
    """Whether the word is a glob, or find's `{}`."""
    return word == "{}" or bool(re.search(r"[*?]", re.sub(_QUOTED, "", word)))


def _is_in_place(call: Call) -> bool:
    return call[0] == "sed" and any(word.startswith("-i") for word in call[1:3])


def _edited_in_place(
    before: Call, call: Call, after: Call, files: Mapping[str, TextFile], env: Environment
) -> str:
    count = next(at for at, word in enumerate(reversed(call)) if word not in files)
    sed, edits = call[: len(call) - count], []
    # A file that is named twice, as through a link, is edited once.
    for word in {_identity(files[it].path, env) or it: it for it in call[len(sed) :]}.values():
        file = files[word]
        if file.form and not before:
            raise file.refusal("edit it")
        if file.form == "a PDF" and "'*.pdf'" not in before:  # grep -I leaves out the other kinds
            before = [*before[:-1], "!", "-exec", "grep", "-q", "'^%PDF-'", "{}", r"\;", "-exec"]
        added = next((each for each, it in files.items() if sed[-1].endswith(f"r {it.path}'")), None)
        if added and " awk " in " " + (copy := _as_appended(added, word, files, env)):
            draft = filters.draft_of(files[added].path, env)
            script = sed[-1].removesuffix(f"{files[added].path}'") + f"{draft}'"
            edit = sed_edits.adapted([*sed[:-1], script], word, file, False, env)
            edit = f"{copy} > {quote_path(draft)} && {edit} && rm {quote_path(draft)}"
            edits.append(_ended(edit, word, file) if file.crlf and file.unended else edit)
        else:
            edits.append(sed_edits.adapted(sed, word, file, _is_many(word), env))
    is_same = edits == [" ".join([*sed, word]) for word in call[len(sed) :]]
    return " ".join([*before, *(call if is_same else [" && ".join(edits)]), *after])


def _identity(path: str, env: Environment) -> tuple[int, int] | None:
    origin = env.origin(path)[0]
    status = os.stat(origin) if os.path.isfile(origin) and origin == env.absolute(path) else None
    return (status.st_dev, status.st_ino) if status else None


def _as_appended(word: str, target: str, files: Mapping[str, TextFile], env: Environment) -> str:
    """A command that prints a file as it should stand inside another."""
    ended = {**files, target: files[target]._replace(unended=False)}
    command = _Pipeline(["cat", word, ">>", target], [], ended, env).adapted([["tac"]], keeps_endings=False)
    return command.removesuffix(f" >> {target}")


def _needs_cleaned(call: Call) -> set[str]:
    """What must be cleaned from this call's input: "cr", "bom", and "end" for a missing last newline."""
    program, flags = call[0], _flags(call)
    if program == "grep" and ("x" in flags or "f" in flags):
        return {"cr", "bom"}
    if program in ("grep", "sed"):
        return set() if "F" in flags else sed_edits.depends_on(" ".join(w for w in call if w[0] in "'$"))
    if program in _MOVE_LINES:
        return {"bom", "uneven cr", "end"} if program == "tac" else {"bom", "uneven cr"}
    if program in _KEEP_LINES and not (program == "cat" and flags not in ("", "-n")):
        return {"end"} if program == "wc" and "l" in flags else set()
    minds_cr = r"/\r$/" in " ".join(call) or call[1:2] in (["'[:lower:]'"], ["'[:upper:]'"])
    return {"bom"} if minds_cr else {"cr", "bom"}


def _flags(call: Call) -> str:
    return "".join(word for word in call if re.fullmatch(r"-[a-zA-Z]+", word))


def _with_any_ending(call: Call) -> Call:
    """Has a grep for the end of a line find it before a carriage return too."""
    return [re.sub(r"(?<!\\)\$'$", "[[:cntrl:]]*$'", word) for word in call]


def _keeping_endings(call: Call, file: TextFile) -> Call:
    """The call as it must be to rewrite a file whose lines end in both ways, and leave each as it is."""
    if call[0] == "awk":
        program = next((word for word in call if word[0] == "'" and word != call[-1]), call[-1])
        return [re.sub("^'", lambda _: "'" + _OWN_ENDING, it) if it is program else it for it in call]
    if call[0] == "grep" and {"x", "f"}.isdisjoint(_flags(call)):
        return _with_any_ending(call)
    is_blind = call[0] in _MOVE_LINES - {"uniq"} and "u" not in _flags(call)
    if is_blind or _needs_cleaned(call).isdisjoint(("cr", "uneven cr")) or call[0] not in _LINE_TOOLS:
        return call
    advice = f'First say "convert {file.path} to unix line endings".'
    raise Declined(f"{file.path} mixes CRLF and LF, and that would change them. {advice}", "mixed-endings")


class _Pipeline:
    """One pipeline, with the files that it reads and the text that it adds to or rewrites."""

    def __init__(self, words: Call, then: Call, files: Mapping[str, TextFile], env: Environment) -> None:
        """`then` is the redirection by which its draft later reaches the real file."""
        size = 4 if words[-4:-1] == ["|", "tee", "-a"] else 2 * (words[-2:-1] in ([">"], [">>"]))
        self._body, self._tail = words[: len(words) - size], words[len(words) - size :]
        self._sign, self._destination = (then or self._tail or ["", ""])[-2:]
        self._files, self._env, self._appends = files, env, self._sign in (">>", "-a")
        self._sources = [files[it] for call in _calls(" ".join(self._body)) for it in self._operands(call)]
        file = files.get(self._destination, TextFile())
        self._target = file if (self._appends or then) and (file.has_text or file.form) else None
        self._rewritten = file if self._target and not self._appends else TextFile()
        self._needs: set[str] = set()
        self._took_bom = self._took_cr = False

    def adapted(self, calls: list[Call], keeps_endings: bool) -> str:
        """`calls` are those of the whole command."""
        body, file = " ".join(self._body), self._files.get(self._destination, TextFile())
        if self._is_of_bytes():
            return " ".join([body, *self._tail])
        if self._target and file.form:
            raise file.refusal("write text to it")
        if not any(re.match(_READS_BYTES, " ".join(call)) for call in calls):
            self._needs.update(*(_needs_cleaned(call) for call in calls if call[0] in _LINE_TOOLS))
            body = self._with_clean_input(body)
        text = " ".join([self._encoded(body, keeps_endings), *self._tail])
        return _ended(text, self._destination, file) if self._appends and file.unended else text

    def _is_of_bytes(self) -> bool:
        """Whether it only copies a file, changes its encoding, or joins the pieces of one."""
        program, *words = self._body
        if program == "iconv":
            return True
        if program != "cat" or not self._sign or "|" in words or not self._sources:
            return False
        is_copy = self._sign == ">" and len(words) == 1 and "*" not in words[0]
        return is_copy or all(re.search(_PIECE, word.replace("*", "aa")) for word in words)

    def _operands(self, call: Call) -> list[str]:
        if call[0] not in _LINE_TOOLS or call[0] in ("printf", "find"):
            return []
        return [word for before, word in pairwise(call) if before not in ("--", "-e") and word in self._files]

    def _with_clean_input(self, text: str) -> str:
        calls = [_words(call) for call in _split(text, r" \| ")[::2]]
        readers = [at for at, call in enumerate(calls) if self._operands(_own_call(call)[1])]
        if readers and not _LINE_TOOLS.issuperset(_own_call(call)[1][0] for call in calls[readers[0] :]):
            return text
        for at, call in enumerate(calls):
            for number, inner in enumerate(map(_nested, call)):
                if inner:
                    links = _split(inner[2], _SEPARATORS)
                    links[::2] = map(self._with_clean_input, links[::2])
                    call[number] = inner[1] + "".join(links) + inner[3]
            if call[:2] == ["printf", r"'%s\n'"] and self._target and self._target.crlf:
                call[1] = r"'%s\r\n'"
            if call[0] == "sed" and any(file.shebang for file in self._sources):
                call[1] = sed_edits.sparing_shebang(call[1])
            if self._rewritten.mixed:
                call = _keeping_endings(call, self._rewritten)
            calls[at] = self._reading(call) if at in readers else call
        return " | ".join(" ".join(call) for call in calls)

    def _cleaner(self, call: Call, words: list[str]) -> Call:
        """The awk that gives this call those files' lines as plain ones. Empty if it needs none."""
        files, needs = [self._files[word] for word in words], self._needs
        is_joined = call[0] == "cat" and (len(call) > 2 or _is_many(call[1]))
        inner = [self._files[word] for word in words if is_joined and (word != call[1] or _is_many(word))]
        early = [self._files[word] for word in words if is_joined and (word != call[-1] or _is_many(word))]
        differ = len({file.crlf for file in (*self._sources, self._target) if file and file.has_text}) > 1
        bom = ("bom" in needs or self._target or any(it.bom for it in inner)) and any(it.bom for it in files)
        end = ("end" in needs or any(file.unended for file in early)) and call[0] not in _END_LINES
        # A program that ends the last line does so with LF, whatever the others end in.
        may_mix = "uneven cr" in needs or (self._target and (self._appends or bom or call[0] in _END_LINES))
        cr = "cr" in needs or differ or (may_mix and any(file.mixed or file.unended for file in files))
        cr = (cr or (self._target and call[0] == "awk")) and not self._rewritten.mixed
        cr = cr and any(file.has_cr for file in files)
        self._took_bom, self._took_cr = self._took_bom or bool(bom), self._took_cr or bool(cr)
        if rules := f'FNR == 1 {{sub(/^{_BOM}/, "")}} ' * bool(bom) + r'{sub(/\r$/, "")} ' * bool(cr):
            return ["awk", f"'{rules}1'"]
        return ["awk", "1"] if end and any(file.unended for file in files) else []

    def _reading(self, whole: Call) -> Call:
        before, call, after = _own_call(whole)
        words = self._operands(call)
        is_one = len(words) == 1 and not _is_many(words[0])
        other = next((self._files[word] for word in words if self._files[word].form), None)
        is_left_out = other and before and ("-Iq" in self._body or other.path.lower().endswith(BINARIES))
        if other and not (is_one or is_left_out):
            if before[:1] != ["find"]:
                raise other.refusal("read it together with other files")
            before = [*before, "grep", "-Iq", ".", "{}", r"\;", "-exec"] if call[0] != "grep" else before
        is_cat = call[0] == "cat" and not _flags(call)
        if not is_one and (is_cat or call[0] in ("wc", "head", "tail") or before):
            cleaner = self._cleaner(call, words)
            if cleaner and (is_cat or call[:2] == ["wc", "-l"]):
                call = [*cleaner, *call[1:]] if is_cat else ["awk", _COUNT_LINES, *call[2:]]
            elif call[0] == "grep" and self._files[words[0]].has_cr:
                call = _with_any_ending(call)
            return [*before, *(word for word in call if before[:1] != ["xargs"] or word != "{}"), *after]
        feeds = {word: self._feed(call, word) for word in words}
        if is_one and feeds[words[0]] and call[-1] == words[0] and "-" not in call[1:2]:
            rest = call[: -2 if call[-2] == "<" else -1]
            return [feeds[words[0]], *(["|", *rest] if rest != ["cat"] else [])]
        fed = (f"<({feeds[w]})" if feeds.get(w) and b not in ("--", "-e") else w for b, w in pairwise(call))
        return [call[0], *fed]

    def _feed(self, call: Call, word: str) -> str:
        """A command that prints the file as plain text, if the call can't read it as it is."""
        file, cleaner = self._files[word], self._cleaner(call, [word])
        if not file.form:
            return " ".join([*cleaner, word]) if cleaner else ""
        if file.form not in _DECODERS:
            raise file.refusal("read its lines")
        decoder = _DECODERS[file.form].replace("{}", word)
        if not self._env.has_program(program := decoder.split()[0]):
            raise file.refusal(f"read it without {program}")
        return f"{decoder} | {' '.join(cleaner)}" if cleaner else decoder

    def _encoded(self, body: str, keeps_endings: bool) -> str:
        """Gives the output the form of the file that it goes into, or that it is a version of."""
        is_crlf = all(file.crlf for file in self._sources)
        if self._target:
            is_kept = is_crlf and not self._took_cr and (self._sources or body.startswith("printf "))
            cr = self._target.crlf and not (is_kept or self._rewritten.mixed)
        else:
            cr = keeps_endings and self._took_cr and is_crlf
        bom = self._rewritten.bom and self._took_bom
        rules = f'NR == 1 {{printf "{_BOM}"}} ' * bom + r'{sub(/\r?$/, "\r")} ' * cr
        status = "; END {exit !NR}" * ("grep" in self._body)  # grep fails where it finds nothing
        return f"{body} | awk '{rules}1{status}'" if rules else body


def _ended(command: str, word: str, file: TextFile) -> str:
    """Ends the file's last line before the command adds to it."""
    newline = r"\r\n" if file.crlf else r"\n"
    if not file.unsure and command.startswith("printf '%s") and "|" not in _words(command):
        return command.replace("'", "'" + newline, 1)
    ending = f"printf '{newline}' >> {word}" if file.crlf else f"echo >> {word}"
    ending = f'{{ [ -z "$(tail -c 1 {word})" ] || {ending}; }}' if file.unsure else ending
    return f"{ending} && {command}"
