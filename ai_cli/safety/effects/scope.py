"""The shell's own state at one point of a command."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ai_cli.safety.effects.values import NUMBER, SPLIT, UNKNOWN, unknown_from
from ai_cli.shell.syntax import Node

Value = str | tuple[str, ...] | None  # a string, an array, or unset

_MAX_SCOPES = 8
_MAX_VALUE = 100_000
_NUMBERS = {"?", "$", "!", "RANDOM", "SRANDOM", "SECONDS", "LINENO", "PPID", "BASHPID", "UID", "EUID"}
_NUMBERS |= {"EPOCHSECONDS", "EPOCHREALTIME", "SHLVL", "OPTIND", "PIPESTATUS", "HISTCMD", "GROUPS"}
_SET_BY_BASH = {"_", "-", "0", "REPLY", "OPTARG", "HOSTNAME", "HOSTTYPE", "OSTYPE", "MACHTYPE", "SHELL"}
_SET_BY_BASH |= {"FUNCNAME", "DIRSTACK", "MAPFILE", "SHELLOPTS", "PATH", "TERM", "PS4"}
_STEERING = (
    r"(?i:.*_PROXY)|.*(PATH|PAGER|EDITOR|BROWSER|ASKPASS|_COMMAND|_CMD|OPTS?|OPTIONS|FLAGS|HOME|RC|_ENV)"
    r"|.*(CONF|PRELOAD|PLUGIN|WRAPPER|LOG_?FILE|_RSH|_HOST).*|VISUAL|ENV|PS[0-4]|TAPE|GZIP|BZIP2?|(UN)?ZIP"
    r"|(LD_|DYLD_|GIT_|BASH|LESS|MORE|MAN|XDG_|PYTHON|PERL|RUBY|PHP_|NODE_|JAVA|SSH_|SUDO_|SHELL|MALLOC_).*"
    r"|GLIBC_.*|(KUBE|HELM_|TF_|PIP_|UV_|(?i:NPM_)|YARN_|CARGO_|RUSTUP_|DOCKER_|SYSTEMD_|OPENSSL_|DPKG_).*"
    r"|(HG|SVN_).*|.*(_LOG|_TRACE|_DIFF|_ARGS|_PROGRAM)|GOTOOLCHAIN|GOROOT|GOENV"
    r"|GLOBIGNORE|EXECIGNORE|POSIXLY_CORRECT|ZDOTDIR|RUSTC|CC|CXX"
)


class Scope(NamedTuple):
    """One state that the shell may be in. A command whose course isn't certain has several."""

    cwd: str  # as `cd` keeps it, links and all; perhaps unknown
    env: Mapping[str, str]
    variables: Mapping[str, Value] = {}  # what the command itself has set
    exported: frozenset[str] = frozenset()
    functions: Mapping[str, Node] = {}
    arguments: tuple[str, ...] = ()
    options: frozenset[str] = frozenset()
    opaque: bool = False  # unseen code may have set any variable
    live: bool = True  # else the command can't get here, and what follows is only judged

    def get(self, name: str) -> Value:
        if name in self.variables:
            return self.variables[name]
        if name == "PWD":
            return self.cwd
        if name in ("@", "*"):
            return self.arguments
        if name == "#" or name in _NUMBERS:
            return NUMBER
        if name.isdigit() and name != "0":
            index = int(name[:9]) - 1
            return self.arguments[index] if index < len(self.arguments) else self._beyond_arguments()
        if name == "IFS":  # bash doesn't take it from the environment
            return " \t\n"
        if name in self.env and name != "_":
            return self.env[name]
        return UNKNOWN if self.opaque or name in _SET_BY_BASH or name.startswith("BASH") else None

    def _beyond_arguments(self) -> str | None:
        return UNKNOWN if any(SPLIT in argument for argument in self.arguments) else None

    def text(self, name: str) -> str:
        value = self.get(name)
        return (value[0] if value else "") if isinstance(value, tuple) else value or ""

    def set(self, name: str, value: Value, export: bool = False) -> "Scope":
        if value is not None and len(value) > _MAX_VALUE:
            value = UNKNOWN
        exported = self.exported | {name} if export else self.exported
        return self._replace(variables={**self.variables, name: value}, exported=exported)

    def is_exported(self, name: str) -> bool:
        return name in self.exported or name in self.env or "allexport" in self.options

    def for_child(self) -> "Scope":
        """What a new shell starts with."""
        variables = {name: value for name, value in self.variables.items() if self.is_exported(name)}
        variables.pop("IFS", None)
        return self._replace(variables=variables, arguments=(), options=frozenset())

    def dead(self) -> "Scope":
        return self._replace(live=False) if self.live else self


class Ends(NamedTuple):
    """The states in which a command succeeds, and those in which it fails. Neither list is empty."""

    success: list[Scope]
    failure: list[Scope]

    @classmethod
    def of(cls, scope: Scope, succeeds: bool | None = None) -> "Ends":
        return cls([scope.dead() if succeeds is False else scope], [scope.dead() if succeeds else scope])

    @classmethod
    def merged(cls, ends: "list[Ends]") -> "Ends":
        if len(ends) == 1:
            return ends[0]
        return cls(distinct(s for e in ends for s in e.success), distinct(s for e in ends for s in e.failure))

    @property
    def either(self) -> list[Scope]:
        return distinct([*self.success, *self.failure])

    @property
    def succeeds(self) -> bool | None:
        possible = any_live(self.success)
        return None if possible == any_live(self.failure) else possible


def any_live(scopes: list[Scope]) -> bool:
    return any(scope.live for scope in scopes)


def distinct(scopes: Iterable[Scope]) -> list[Scope]:
    """The distinct states that can be reached or, if none can, the first."""
    given = list(scopes)
    live: list[Scope] = []
    for scope in given:
        if scope.live and scope not in live:
            live.append(scope)
            if len(live) > _MAX_SCOPES:
                live[-2:] = [widen(live[-2:])]
    return live or given[:1]


def widen(scopes: list[Scope]) -> Scope:
    """One state that stands for all of these: where they differ, it is unknown."""
    widened = scopes[0]
    for other in scopes[1:]:
        variables = dict(widened.variables)
        for name in variables.keys() | other.variables.keys():
            if widened.get(name) != other.get(name):
                variables[name] = unknown_from(widened.text(name), other.text(name))
        same_rules = widened.options == other.options and widened.functions == other.functions
        widened = widened._replace(
            cwd=widened.cwd if widened.cwd == other.cwd else UNKNOWN,
            variables=variables,
            exported=widened.exported | other.exported,
            functions={**widened.functions, **other.functions},
            arguments=widened.arguments if widened.arguments == other.arguments else (UNKNOWN + SPLIT,),
            options=widened.options if same_rules else widened.options | {"unclear"},
            opaque=widened.opaque or other.opaque,
        )
    return widened


def steers_programs(name: str, value: Value) -> bool:
    """Whether exporting this may make a program load, run or write something else."""
    if name.endswith("PAGER") and value in ("", "cat", "less", "more"):
        return False
    return not (name.startswith("LC_") or name == "NODE_ENV") and bool(re.fullmatch(_STEERING, name))


def names_a_secret(name: str) -> bool:
    words = ("SECRET", "TOKEN", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL", "APIKEY")
    return name.isupper() and (name.endswith(("_KEY", "_PASS")) or any(word in name for word in words))
