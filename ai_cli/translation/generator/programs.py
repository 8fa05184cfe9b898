"""Whether a program is here, and how to get one that isn't."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from functools import cache

from ai_cli.core.errors import AiCliError, describe
from ai_cli.core.portable import user_id
from ai_cli.core.records import Place, Shell
from ai_cli.shell.quoting import quote
from ai_cli.translation.generator.calls import Call

_INSTALLERS = {
    "apt": "apt install", "dnf": "dnf install", "pacman": "pacman -S", "zypper": "zypper install",
    "apk": "apk add", "brew": "brew install",
}  # fmt: skip
_SEARCHES = {"apt": "apt search", "dnf": "dnf provides", "pacman": "pacman -F"}
# Programs that come in a package of their own name.
_SAME_AS_PACKAGE = """
    bc bzip2 cmake curl ffmpeg file fzf gawk gcc git htop jq less lsof make nano ncdu nmap pandoc
    parallel pv rsync screen socat strace tcpdump tmux traceroute tree unzip vim wget whois zip zsh zstd
"""
# Programs, their package, and the installers that know it by another name.
_PACKAGES: tuple[tuple[str, str, dict[str, str]], ...] = (
    ("rg", "ripgrep", {}),
    ("convert magick mogrify identify", "imagemagick", {"dnf": "ImageMagick", "zypper": "ImageMagick"}),
    ("ffprobe", "ffmpeg", {}),
    ("ifconfig netstat route arp", "net-tools", {}),
    ("ip ss", "iproute2", {"dnf": "iproute", "brew": "iproute2mac"}),
    (
        "dig nslookup",
        "bind-utils",
        {"apt": "dnsutils", "pacman": "bind", "apk": "bind-tools", "brew": "bind"},
    ),
    ("ping", "iputils", {"apt": "iputils-ping"}),
    ("pdftotext pdfinfo pdfunite pdftoppm", "poppler-utils", {"pacman": "poppler", "brew": "poppler"}),
    ("pstree killall fuser", "psmisc", {"brew": "pstree"}),
    ("iostat mpstat sar", "sysstat", {}),
    ("lspci", "pciutils", {}),
    ("lsusb", "usbutils", {}),
    ("ssh scp ssh-keygen", "openssh", {"apt": "openssh-client", "dnf": "openssh-clients"}),
    ("sqlite3", "sqlite", {"apt": "sqlite3", "zypper": "sqlite3"}),
    ("gpg", "gnupg", {"dnf": "gnupg2", "zypper": "gpg2"}),
    ("node", "nodejs", {"brew": "node"}),
    ("npm npx", "npm", {"brew": "node"}),
    ("xz", "xz", {"apt": "xz-utils"}),
    ("crontab", "cronie", {"apt": "cron"}),
)


def missing(calls: list[Call], place: Place) -> list[str]:
    """The programs that aren't installed."""
    names = dict.fromkeys(call.program for call in before_setup(calls))
    return [name for name in names if "/" not in name and not is_program(name, place)]


def before_setup(calls: list[Call]) -> Iterator[Call]:
    """The calls up to one that installs something or changes PATH, after which other programs may run."""
    for call in calls:
        yield call
        if call.program in ("source", ".", "export", "eval") or {"install", "-S"} & set(call.words[:3]):
            return


def is_builtin(word: str) -> bool:
    return word in _bash_builtins()


def is_program(word: str, place: Place) -> bool:
    """The administrator's count too, since `sudo` finds them."""
    return bool(shutil.which(word, path=f"{_path(place)}:/usr/sbin:/sbin")) or is_builtin(word)


def location(program: str, place: Place) -> str | None:
    return shutil.which(program, path=_path(place))


def install_command(program: str, place: Place) -> str | None:
    """The command that installs a program.

    A name that a model made up may be anyone's package, so only a known one is offered for installing.
    """
    if not (installer := _installer(place)):
        return None
    packages = (
        others.get(installer, usual) for names, usual, others in _PACKAGES if program in names.split()
    )
    package = program if program in _SAME_AS_PACKAGE.split() else next(packages, None)
    sudo = "" if installer == "brew" or user_id() == 0 else "sudo "
    return package and f"{sudo}{_INSTALLERS[installer]} {package}"


def how_to_install(program: str, place: Place) -> str:
    if command := install_command(program, place):
        return f"install it with `{command}`"
    if not (installer := _installer(place)):
        return "install it with this system's package manager"
    search = _SEARCHES.get(installer, f"{installer} search")
    return f"look for a package to install with `{search} {quote(program)}`"


def _installer(place: Place) -> str | None:
    return next((name for name in _INSTALLERS if location(name, place)), None)


def ask_shell(*arguments: str, stdin: str = "", shell: Shell = "bash") -> subprocess.CompletedProcess[str]:
    """Runs the shell with no environment, so that no start-up file is read."""
    program = shutil.which(shell) or f"/bin/{shell}"
    try:
        return subprocess.run(
            [program, "--norc" if shell == "bash" else "-f", *arguments],
            input=stdin,
            capture_output=True,
            env={},
            encoding="utf-8",
            errors="replace",
        )
    except OSError as error:
        raise AiCliError(f"can't check the model's command: {describe(error)}") from error


@cache
def bash_variables() -> frozenset[str]:
    situational = ("OLDPWD", "PIPESTATUS", "REPLY", "BASH_REMATCH", "OPTARG", "COLUMNS", "LINES")
    return frozenset([*ask_shell("-c", "compgen -v").stdout.split(), *situational])


@cache
def _bash_builtins() -> frozenset[str]:
    return frozenset([*ask_shell("-c", "compgen -b -k").stdout.split(), "(("])


def _path(place: Place) -> str:
    return place.env.get("PATH", os.defpath)
