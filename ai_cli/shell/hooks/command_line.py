"""Writes a command for the user's command line so that it means there what it means in a fresh shell.

It stays as it is where the shell's options and aliases can't change it. A program that an alias or a function
hides gets `command` before it. Anything else is handed, quoted, to a fresh shell.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from itertools import pairwise

from ai_cli.shell.hooks import HOOK_DIALECTS, fish
from ai_cli.shell.hooks.shell_state import ShellState
from ai_cli.shell.tokens import Token, tokens

# For each piece of syntax, the options that change it. `no` before one stands for its being off.
_GLOBS = """dotglob nullglob failglob nocaseglob noglobasciiranges noglobskipdots GLOBIGNORE GLOBSORT globdots
    cshnullglob nonomatch kshglob shglob markdirs numericglobsort nobareglobqual casepaths noglob"""
_EXPANSIONS = """IFS nounset allexport nocasematch lastpipe shwordsplit globsubst rcexpandparam ksharrays
    globassign nopatsub_replacement"""
_CD_LOOKS_ELSEWHERE = "CDPATH cdable_vars cdablevars"
_ALWAYS = "keyword errexit errreturn histchars noexec restricted"
_SYNTAX = {
    r"[*?\[]": _GLOBS,
    r"\[\[|\bcase\b": "nocasematch rematchpcre",
    r"\*\*": "globstar globstarshort",
    r"[$`]": _EXPANSIONS,
    r"\{[^}]": "nobraceexpand braceccl ignorebraces ignoreclosebraces",
    r"[\^#]|[*?\]].*~|~.*[*?\[]": "extendedglob",
    r"[=:][~=]": "magicequalsubst",
    r">(?! ?/dev/null|&\d)": "noclobber nomultios",
    r"\|(?!\|).*(?:&&|\|\|)": "pipefail",
    r"(?s)\bcd\b.*[;&|\n]": "cdspell",
    r"(?s)\bcd\b.*\.\..*[;&|\n]": "physical chaselinks chasedots",
    r"\bcd (?:-\S|_?\$)|\bpushd\b": _CD_LOOKS_ELSEWHERE,
}
# bash and zsh know different options, and have these on unless told otherwise.
_USUALLY_ON = {
    "bash": "braceexpand globasciiranges",
    "zsh": "bareglobqual caseglob casematch clobber exec glob multios nomatch unset",
}
_COMMAND_FLAGS = {"bash": "-c", "zsh": "-fc"}
_NEVER_KEPT = r"!(?![\s=]|$)|^\s*\^|<<|[?*+@]\(|(?<!\S)~[^/\s]|\$(?:[^\w{(']|[\d_]\b|\{[^A-Za-z])"
_QUOTED = r"""(?s)\\.|'[^']*'|"(?:\\.|[^"\\])*\""""
_RUNS_ITS_WORDS = "- coproc eval exec function nocorrect noglob repeat trap"
_KEYWORDS = "[[ } case done esac fi for select"
_BUILTINS = ". [ bg cd dirs echo fc fg history jobs kill popd printf pushd pwd read source test type"
_DECLARES = "alias declare export local readonly set typeset umask unset"
_CHANGES_THE_SHELL = f". cd popd pushd source {_DECLARES}"
# With no space at its end, which would have the next word expanded too.
_ONLY_COLOURS = r"(?:command )?{}(?: +(?:--colou?r(?:=(?:auto|tty|never))?|-G))*"


def for_command_line(
    command: str,
    shell: str,
    state: ShellState | None,
    env: Mapping[str, str],
    is_known: Callable[[str], bool],
) -> str:
    """The text to put on the command line.

    With no `state`, any option and alias may be set. `is_known` tells the programs that really exist.
    """
    line = _Line(_without_comments(command), shell, state, env, is_known)
    return line.with_programs_unhidden() if line.is_read_alike() else line.for_a_fresh_shell()


def for_this_shell(
    command: str,
    shell: str,
    state: ShellState | None,
    env: Mapping[str, str],
    is_known: Callable[[str], bool],
) -> str | None:
    """As `for_command_line`, but `None` where only a fresh shell would read it as it was judged."""
    line = _Line(_without_comments(command), shell, state, env, is_known)
    return line.with_programs_unhidden() if line.is_read_alike() else None


def _without_comments(command: str) -> str:
    """Removes comments.

    An interactive zsh has none. In a here-document `#` is text, and after `(` it may be zsh's.
    """
    pieces = list(tokens(command))
    comments = [token.start for token in pieces if token.kind == "comment"]
    if "<<" in command or any(command[at - 1] not in " \t\n;" for at in comments if at):
        return command
    kept = "".join(token.text for token in pieces if token.kind != "comment")
    return kept.strip(" \n") if comments else command


class _Line:
    def __init__(
        self,
        text: str,
        shell: str,
        state: ShellState | None,
        env: Mapping[str, str],
        is_known: Callable[[str], bool],
    ) -> None:
        self._text, self._shell, self._state, self._env, self._is_known = text, shell, state, env, is_known
        self._tokens = list(tokens(text))
        self._live = re.sub(_QUOTED, _live_part, text)  # without what quotes make plain text
        self._programs = [token for token in self._tokens if token.kind == "program"]

    def is_read_alike(self) -> bool:
        if self._shell == "fish" and not fish.is_read_alike(self._text):
            return False
        if any(token.kind == "comment" or self._is_global_alias(token) for token in self._tokens):
            return False
        return not (self._has_changed_syntax() or self._reads_own_variable() or self._has_lost_program())

    def _has_changed_syntax(self) -> bool:
        live = self._live
        if self._shell != "fish" and re.search(_NEVER_KEPT, live):
            return True
        changing = [names for syntax, names in _SYNTAX.items() if re.search(syntax, live)]
        if "''" in self._text:
            changing.append("rcquotes")
        if "\\" in self._text and "echo" in live:
            changing.append("xpg_echo bsdecho")
        if not self._state:
            return bool(changing)
        usually_on = _USUALLY_ON.get(self._shell, "").split()
        options = self._state.options | {
            f"no{name}" for name in usually_on if name not in self._state.options
        }
        return not options.isdisjoint(" ".join([*changing, _ALWAYS]).split())

    def _reads_own_variable(self) -> bool:
        """Whether it reads one that the shell may have, but didn't export."""
        live = self._live
        if "((" in live:  # where a bare name is a variable
            return True
        return any(
            used[1] not in self._env
            and not re.search(rf"\b(?:for {used[1]} |{used[1]}=)", live[: used.start()])
            for used in re.finditer(r"\$\{?([A-Za-z_]\w*)", live)
        )

    def _has_lost_program(self) -> bool:
        """Whether an alias or a function may take the place of a word that `command` can't be put before."""
        has_brackets = any(token.text == "(" for token in self._tokens)
        for token in self._programs:
            name = _unquoted(token.text)
            if (
                name in _RUNS_ITS_WORDS.split()
                or "$" in name
                or (name in _KEYWORDS.split() and not self._state)
            ):
                return True
            if self._is_hidden(name) and (has_brackets or name in _DECLARES.split()):
                return True
        nested = (token.text for token in self._tokens if re.search(r"\$\(|`", token.text))
        inner = (word for text in nested for word in re.findall(r"[\w./+-]+", text))
        guards = ("command", "builtin") if self._state else ()
        return any(map(self._is_hidden, inner)) or any(map(self._is_defined, guards))

    def _is_defined(self, name: str) -> bool:
        if not self._state:
            return name not in (*_DECLARES.split(), "command", "builtin") and "/" not in name
        alias = self._state.aliases.get(name)
        is_aliased = alias is not None and not re.fullmatch(_ONLY_COLOURS.format(re.escape(name)), alias)
        suffix = "*." + name.rpartition(".")[2]
        return is_aliased or name in self._state.functions or ("." in name and suffix in self._state.aliases)

    def _is_hidden(self, name: str) -> bool:
        """A name that is only the user's alias or function was shown as an unknown program, which it is."""
        return self._is_defined(name) and (name in _BUILTINS.split() or self._is_known(name))

    def _is_global_alias(self, token: Token) -> bool:
        words = (
            re.findall(r"[^\s()`$\"';|&]+", token.text)
            if "$(" in token.text or "`" in token.text
            else [token.text]
        )
        if self._state:
            return not self._state.global_aliases.isdisjoint(words)
        return HOOK_DIALECTS[self._shell].has_global_aliases and any(
            word.isupper() or word.startswith("...") for word in words if token.kind != "flag"
        )

    def with_programs_unhidden(self) -> str:
        return "".join(self._pieces())

    def _pieces(self) -> Iterator[str]:
        looks_elsewhere = not self._state or not self._state.options.isdisjoint(_CD_LOOKS_ELSEWHERE.split())
        words = (token for token in self._tokens if token.kind != "space")
        folders = [word for before, word in pairwise(words) if before[:2] == ("program", "cd")]
        for token in self._tokens:
            name = _unquoted(token.text)
            if token.kind == "program" and self._is_hidden(name):
                yield "builtin " if name in _BUILTINS.split() else "command "
            elif looks_elsewhere and token in folders and token.kind == "word":
                yield "" if name.partition("/")[0] in ("", ".", "..", "~") else "./"
            yield token.text

    def for_a_fresh_shell(self) -> str:
        quoted = fish.quoted(self._text) if self._shell == "fish" else _quoted(self._text)
        if any(token.text in _CHANGES_THE_SHELL.split() for token in self._programs[-1:]):
            return f"ai --command -- {quoted}"  # which keeps a last `cd` or `export`
        dialect = HOOK_DIALECTS[self._shell]
        program = dialect.shell
        has_exported_function = any(
            name.startswith("BASH_FUNC_") and name[10:-2] in self._text for name in self._env
        )
        flags = "-pc" if has_exported_function and dialect.imports_functions else _COMMAND_FLAGS[program]
        guard = "\\command " if self._shell != "fish" else "command "
        return f"{guard if self._state and self._is_defined(program) else ''}{program} {flags} {quoted}"


def _live_part(quoted: re.Match[str]) -> str:
    """What the shell still acts on in quoted text: in double quotes, `!` and expansions."""
    text = quoted[0]
    if text[0] != '"':
        return "_"
    if "$(" in text or "`" in text:
        return text
    return "_" + "_".join(re.findall(r"!|\$\{[^}]*\}|\$\w+|\$[^\s\"]", text)) + "-"


def _unquoted(word: str) -> str:
    return re.sub(r"""['"\\]""", "", word)


def _quoted(text: str) -> str:
    """With no two quotes side by side, which zsh's `rc_quotes` would read as one."""
    return "\\'".join(f"'{part}'" if part else "" for part in text.split("'"))
