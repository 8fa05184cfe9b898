"""Rewrites a command that was written for plain text, so that it is right for the files at hand.

Patterns needn't know of CRLF, a missing last newline or a byte-order mark. Where one of a command's programs
would trip over them, its input is cleaned on the way in, and what it writes gets the file's own form back.
"""

import re
from collections.abc import Iterator, Mapping
from itertools import pairwise

from ai_cli.shell.quoting import quote_path
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.values import Declined
from ai_cli.translation.mapper.render import careful_sed, filters
from ai_cli.translation.mapper.render.text_files import TextFile
from ai_cli.translation.mapper.render.ways import NOT_TEXT

Call = list[str]  # its words, as they are written

_JOINTS = r" && | \|\| |; "
_QUOTED = r"""\$'(\\.|[^'\\])*'|'[^']*'|"(\\.|[^"\\])*"|\\.|\{\}"""
_KEEP_LINES = {"cat", "head", "tail", "wc", "expand", "printf", "find", "xargs", "tee"}
_MOVE_LINES = {"sort", "uniq", "tac", "shuf"}
_END_LINES = {"grep", "awk", "sort", "uniq", "shuf", "cut", "paste", "comm", "join", "column"}
_LINE_TOOLS = {*_KEEP_LINES, *_MOVE_LINES, *_END_LINES, "sed", "tr", "rev", "fold"}
_READS_BYTES = r"(wc|head|tail)( -\S+)* -[cmf]\b|cat -\w*v"
_DECODERS = {"a PDF": "pdftotext {} -", "compressed": "gzip -dc {}", "UTF-16": "iconv -f UTF-16 -t UTF-8 {}"}
_PIECE = r"((^|/)x|part[._-]?|[_-])a[a-z]$|\.0\d\d$|\.part\d+$"  # as split names them
_BOM = r"\357\273\277"
_COUNT_LINES = """'{n[FILENAME]++} END {for (i = 1; i < ARGC; i++) print n[ARGV[i]] + 0, ARGV[i]; if (i > 2) print NR, "total"}'"""  # noqa: E501


def rewritten(command: str, files: Mapping[str, TextFile], keeps_endings: bool, env: Environment) -> str:
    """`files` go by the word that stands for each, and a set by `{}`.

    With `keeps_endings`, the output is a version of the input, and has its line endings wherever it goes.
    """
    links = _split(command, _JOINTS)
    calls = [call for link in links[::2] for call in _calls(link) if not _is_in_place(call)]
    rewriter = _Rewriter(files, calls, keeps_endings, env)
    at = 0
    while at < len(links):
        if sort := re.fullmatch(r"(sort.*) -o (.+) \2", links[at]):
            drafted = rewriter.drafted(f"{sort[1]} {sort[2]}", sort[2])
            is_same = (careful := rewritten(drafted, files, keeps_endings, env)) == drafted
            return command if is_same else careful
        # `… > draft && cat draft > file` writes to that file.
        draft, following = _words(links[at])[-1], _words("".join(links[at + 2 : at + 3]))
        is_drafted = following[:2] == ["cat", draft] and draft not in files and len(following) == 4
        links[at] = rewriter.pipeline(links[at], following[2:] if is_drafted else [])
        at += 4 if is_drafted else 2
    return "".join(links)


def _split(text: str, joint: str) -> list[str]:
    """The parts between the joints that are outside quotes and brackets, with each joint between them."""
    outline = re.sub(_QUOTED, lambda found: "_" * len(found[0]), text)
    while (
        flatter := re.sub(r"\([^()]*\)|\{ [^{}]*; \}", lambda found: "_" * len(found[0]), outline)
    ) != outline:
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
            yield from (each for link in _split(inner[2], _JOINTS)[::2] for each in _calls(link))
        if not _nested(call[0]):
            yield _own_call(call)[1]


def _own_call(call: Call) -> tuple[Call, Call, Call]:
    """The call that gets the files of find or xargs, with the words before and after it. Else the whole."""
    if call[0] == "xargs" and "cat" in call:
        return call[: call.index("cat")], ["cat", "{}"], call[call.index("cat") + 1 :]
    if call[0] != "find" or "{}" not in call:
        return [], call, []
    start, end = (
        (len(call) - call[::-1].index(word) for word in ("-exec", "{}")) if "-exec" in call else (0, 0)
    )
    return call[:start], call[start:end] or call, call[end:] if end else []


def _is_many(word: str) -> bool:
    """Whether the word is a glob, or find's `{}`."""
    return word == "{}" or bool(re.search(r"[*?]", re.sub(_QUOTED, "", word)))


def _is_in_place(call: Call) -> bool:
    return call[0] == "sed" and any(word.startswith("-i") for word in call[1:3])


def _trips_over(call: Call) -> set[str]:
    """What must be cleaned from this call's input: "cr", "bom", and "end" for a missing last newline."""
    program, flags = call[0], "".join(word for word in call if re.fullmatch(r"-[a-zA-Z]+", word))
    if program == "grep" and ("x" in flags or "f" in flags):
        return {"cr", "bom"}
    if program in ("grep", "sed"):
        return set() if "F" in flags else careful_sed.depends_on(" ".join(w for w in call if w[0] in "'$"))
    if program in _MOVE_LINES:
        return {"bom", "uneven cr", "end"} if program == "tac" else {"bom", "uneven cr"}
    if program in _KEEP_LINES and not (program == "cat" and flags not in ("", "-n")):
        return {"end"} if program == "wc" and "l" in flags else set()
    minds_cr = r"/\r$/" in " ".join(call) or call[1:2] in (["'[:lower:]'"], ["'[:upper:]'"])
    return {"bom"} if minds_cr else {"cr", "bom"}


def _refusal(file: TextFile, what: str) -> Declined:
    advice = " Convert it to UTF-8 first." * (file.form == "UTF-16")
    return Declined(f"{file.path} is {file.form} and not plain text, so I can't {what}.{advice}", "binary")


class _Rewriter:
    def __init__(
        self, files: Mapping[str, TextFile], calls: list[Call], keeps_endings: bool, env: Environment
    ) -> None:
        self._files, self._env, self._keeps_endings = files, env, keeps_endings
        calls = [call for call in calls if call[0] not in ("rm", "echo", "diff")]
        self._reads_bytes = any(re.match(_READS_BYTES, " ".join(call)) for call in calls)
        self._needs = set[str]().union(*(_trips_over(call) for call in calls if call[0] in _LINE_TOOLS))
        self._sources: list[TextFile] = []  # of the pipeline at hand
        self._target: TextFile | None = None  # the text that it adds to or rewrites
        self._words: Call = []
        self._is_cleaned = False

    def drafted(self, command: str, word: str) -> str:
        draft = quote_path(filters.apply("draft", self._files[word].path, self._env))
        return f"{command} > {draft} && cat {draft} > {word} && rm {draft}"

    def pipeline(self, text: str, destination: list[str]) -> str:
        """`destination` is the redirection by which its draft later reaches the real file."""
        if found := next((call for call in _calls(text) if _is_in_place(call)), None):
            before, _, after = _own_call(_words(text))
            return self._in_place(before, found, after) if found == _own_call(_words(text))[1] else text
        self._words = words = _words(text)
        size = 4 if words[-4:-1] == ["|", "tee", "-a"] else 2 * (words[-2:-1] in ([">"], [">>"]))
        body, tail = " ".join(words[: len(words) - size]), words[len(words) - size :]
        sign, word = (destination or tail or ["", ""])[-2:]
        target, appends = self._files.get(word, TextFile()), sign in (">>", "-a")
        self._sources = [self._files[each] for call in _calls(body) for each in self._operands(call)]
        if self._is_of_bytes(body, sign):
            return text
        self._target = target if (appends or destination) and (target.has_text or target.form) else None
        if self._target and target.form:
            raise _refusal(target, "write text to it")
        self._is_cleaned = False
        body = self._encoded(self._with_clean_input(body, appends), appends)
        text = " ".join([body, *tail])
        return _ended(text, word, target) if appends and target.unended else text

    def _is_of_bytes(self, body: str, sign: str) -> bool:
        """Whether it only copies a file, or joins the pieces of one."""
        words = _words(body)
        if words[0] != "cat" or not sign or "|" in words or not self._sources:
            return False
        is_copy = sign == ">" and len(words) == 2 and "*" not in words[1]
        return is_copy or all(re.search(_PIECE, word.replace("*", "aa")) for word in words[1:])

    def _operands(self, call: Call) -> list[str]:
        if call[0] not in _LINE_TOOLS or call[0] in ("printf", "find"):
            return []
        words = [word for before, word in pairwise(call) if before not in ("--", "-e")]
        return [word for word in words if word in self._files]

    def _with_clean_input(self, text: str, appends: bool) -> str:
        calls = [_words(call) for call in _split(text, r" \| ")[::2]]
        readers = [at for at, call in enumerate(calls) if self._operands(_own_call(call)[1])]
        later = (_own_call(call)[1][0] for call in calls[readers[0] :]) if readers else ()
        if self._reads_bytes or not _LINE_TOOLS.issuperset(later):
            return text
        for at, call in enumerate(calls):
            for number, inner in enumerate(map(_nested, call)):
                if inner:
                    links = _split(inner[2], _JOINTS)
                    links[::2] = [self._with_clean_input(link, appends) for link in links[::2]]
                    call[number] = inner[1] + "".join(links) + inner[3]
            if call[:2] == ["printf", r"'%s\n'"] and self._target and self._target.crlf:
                call[1] = r"'%s\r\n'"
            if call[0] == "sed" and any(file.shebang for file in self._sources):
                call[1] = careful_sed.sparing_shebang(call[1])
            calls[at] = self._reading(call, appends) if at in readers else call
        return " | ".join(" ".join(call) for call in calls)

    def _cleaner(self, call: Call, words: list[str], appends: bool) -> Call:
        """The awk that gives this call those files' lines as plain ones. Empty if it needs none."""
        files, needs = [self._files[word] for word in words], set(self._needs)
        if len({file.crlf for file in (*self._sources, self._target) if file and file.has_text}) > 1:
            needs.add("cr")
        # A program that ends the last line does so with LF, whatever the others end in.
        may_mix = self._target and (appends or call[0] in _END_LINES)
        if ("uneven cr" in needs or may_mix) and any(file.mixed or file.unended for file in files):
            needs.add("cr")
        is_joined = call[0] == "cat" and (len(call) > 2 or _is_many(call[1]))
        is_first = [word == call[1] and not (appends or _is_many(word)) for word in words]
        if appends or (
            is_joined and any(file.bom and not first for file, first in zip(files, is_first, strict=True))
        ):
            needs.add("bom")
        if is_joined and any(self._files[w].unended for w in words if w != call[-1] or _is_many(w)):
            needs.add("end")
        bom = "bom" in needs and any(file.bom for file in files)
        cr = "cr" in needs and any(file.has_cr for file in files)
        end = "end" in needs and call[0] not in _END_LINES and any(file.unended for file in files)
        self._is_cleaned |= bom or cr
        rules = f'FNR == 1 {{sub(/^{_BOM}/, "")}} ' * bom + r'{sub(/\r$/, "")} ' * cr
        return ["awk", f"'{rules}1'" if rules else "1"] if rules or end else []

    def _reading(self, whole: Call, appends: bool) -> Call:
        before, call, after = _own_call(whole)
        words = self._operands(call)
        is_one = len(words) == 1 and not _is_many(words[0])
        other = next((self._files[word] for word in words if self._files[word].form), None)
        other = None if is_one or (other and before and self._is_guarded(other)) else other
        if other and before[:1] == ["find"]:
            before = [*before, "grep", "-Iq", ".", "{}", r"\;", "-exec"] if call[0] != "grep" else before
        elif other:
            raise _refusal(other, "read it together with other files")
        is_cat = call[0] == "cat" and not any(re.match(r"-\w", word) for word in call)
        if not is_one and (is_cat or call[0] in ("wc", "head", "tail") or before):
            cleaner = self._cleaner(call, words, appends)
            if cleaner and (is_cat or call[:2] == ["wc", "-l"]):
                call = [*cleaner, *call[1:]] if is_cat else ["awk", _COUNT_LINES, *call[2:]]
            elif call[0] == "grep" and self._files[words[0]].has_cr:
                call = [re.sub(r"(?<!\\)\$'$", "[[:cntrl:]]*$'", word) for word in call]
            return [*before, *(word for word in call if before[:1] != ["xargs"] or word != "{}"), *after]
        feeds = {word: self._feed(call, word, appends) for word in words}
        if not (is_one and feeds[words[0]] and call[-1] == words[0] and "-" not in call[1:2]):
            return [
                f"<({feeds[word]})" if feeds.get(word) and call[at - 1] not in ("--", "-e") else word
                for at, word in enumerate(call)
            ]
        rest = call[: -2 if call[-2] == "<" else -1]
        return [feeds[words[0]], *(["|", *rest] if rest != ["cat"] else [])]

    def _is_guarded(self, file: TextFile) -> bool:
        """Whether the command's find already leaves this file out."""
        return "-Iq" in self._words or file.path.lower().endswith((*NOT_TEXT, ".gz"))

    def _feed(self, call: Call, word: str, appends: bool) -> str:
        """A command that prints the file as plain text, if the call can't read it as it is."""
        file, cleaner = self._files[word], self._cleaner(call, [word], appends)
        if not file.form:
            return " ".join([*cleaner, word]) if cleaner else ""
        if file.form not in _DECODERS:
            raise _refusal(file, "read its lines")
        decoder = _DECODERS[file.form].replace("{}", word)
        if not self._env.has_program(program := decoder.split()[0]):
            raise _refusal(file, f"read it without {program}")
        return f"{decoder} | {' '.join(cleaner)}" if cleaner else decoder

    def _encoded(self, body: str, appends: bool) -> str:
        """Gives the output the line endings of the file that it goes into, or that it is a version of."""
        target, sources = self._target, self._sources
        if target:
            is_right = (sources or body.startswith("printf ")) and all(file.crlf for file in sources)
            cr, bom = (
                target.crlf and (self._is_cleaned or not is_right),
                target.bom and self._is_cleaned and not appends,
            )
        else:
            cr, bom = self._keeps_endings and self._is_cleaned and all(file.crlf for file in sources), False
        rules = f'NR == 1 {{printf "{_BOM}"}} ' * bom + r'{sub(/\r?$/, "\r")} ' * cr
        return f"{body} | awk '{rules}1'" if rules else body

    def _in_place(self, before: Call, call: Call, after: Call) -> str:
        count = next(at for at, word in enumerate(reversed(call)) if word not in self._files)
        if not count:
            return " ".join([*before, *call, *after])
        *options, script = call[:-count]
        words = call[-count:]
        if len({self._files[word][1:] for word in words}) > 1:
            return " && ".join(self._in_place([], [*options, script, word], []) for word in words)
        file, is_bsd = self._files[words[0]], self._env.dialect_for("sed") == "bsd"
        if file.form and not before:
            raise _refusal(file, "edit it")
        if file.form == "a PDF" and "'*.pdf'" not in before:  # grep -I leaves out the other kinds
            at = before.index("-exec")
            before = [*before[:at], "!", "-exec", "grep", "-q", "'^%PDF-'", "{}", r"\;", *before[at:]]
        inserted = next(
            (word for word, each in self._files.items() if script.endswith(f"r {each.path}'")), None
        )
        if inserted and (copy := self._inserted(inserted, file)):
            draft = filters.apply("draft", self._files[inserted].path, self._env)
            edit = self._in_place(
                [],
                [*options, script.removesuffix(f"{self._files[inserted].path}'") + f"{draft}'", *words],
                [],
            )
            return f"{copy} > {quote_path(draft)} && {edit} && rm {quote_path(draft)}"
        scripts = careful_sed.scripts(script, file, is_bsd)
        scripts = scripts[options[-1] == scripts[0] == "-e" :]
        if file.hard_linked or (file.link and is_bsd and "*" not in words[0]):  # sed -i would make a new file
            at = next(at for at, option in enumerate(options) if option.startswith("-i"))
            suffix = options[at + 1].strip("'") if is_bsd else options[at][2:]
            plain = " ".join([*options[:at], *options[at + 1 + is_bsd :], *scripts])
            backups = [f"cp -p {word} {word}{suffix}" for word in words if suffix]
            return " && ".join([*backups, *(self.drafted(f"{plain} {word}", word) for word in words)])
        follow = ["--follow-symlinks"] * (file.link and not is_bsd)
        return " ".join([*before, *options, *follow, *scripts, *words, *after])

    def _inserted(self, word: str, target: TextFile) -> str:
        """A command that prints a file as it should stand inside another, if that differs from the file."""
        self._sources, self._target, self._needs = [self._files[word]], target, {"end"}
        text = self._encoded(self._with_clean_input(f"cat {word}", appends=True), appends=True)
        return "" if text == f"cat {word}" else text


def _ended(command: str, word: str, file: TextFile) -> str:
    """Ends the file's last line before the command adds to it."""
    newline = r"\r\n" if file.crlf else r"\n"
    if not file.unsure and command.startswith("printf '%s") and "|" not in _words(command):
        return command.replace("'", "'" + newline, 1)
    ending = f"printf '{newline}' >> {word}" if file.crlf else f"echo >> {word}"
    return (
        f'{{ [ -z "$(tail -c 1 {word})" ] || {ending}; }} && {command}'
        if file.unsure
        else f"{ending} && {command}"
    )
