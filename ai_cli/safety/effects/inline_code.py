"""Plain signs of harm in a line of Python, Perl, Ruby, JavaScript or PHP.

What is found here only raises the level of code that counts as unknown.
"""

import re
from typing import TYPE_CHECKING

from ai_cli.core.records import Risk
from ai_cli.safety.effects import roles
from ai_cli.safety.effects.values import DOWNLOADED
from ai_cli.safety.effects.verbs import DESTRUCTIVE_SQL

if TYPE_CHECKING:
    from ai_cli.safety.effects.invocation import Invocation

_MAX_FINDS = 10
_STRING = r"""(?:"([^"\\]*)"|'([^'\\]*)')"""
_STARTS = r"system|popen|exec|execSync|shell_exec|passthru|run|call|check_call|check_output|Popen|getoutput"
_COMMAND = rf"\b(?:{_STARTS})\s*+\(?\s*+{_STRING}(?!\s*[+%.])"
_WORD_LIST = rf"\b(?:{_STARTS})\s*\(\s*\[([^][]*)\]"
_TREE = (
    r"(?:\b(?:rmtree|rm_rf?|remove_tree|remove_dir|rmSync|rmdirSync)\b|(?i:\bRemove-Item\b[^;|]{0,200} -Rec))"
)
_HOME = r"""[\w.]*(?:expanduser\(["']~/?["']\)|home(?:dir)?(?:\(\))?)\s*[,)]"""
_DELETES = r"\b(?:unlink(?:Sync)?|os\.remove|File\.delete|FileUtils\.rm)\b"
_SELECTS = r"\b(?:glob|rglob|listdir|walk|iterdir|readdirSync|for|forEach)\b|<[^<>]*\*"
_EMPTIES = r"""\btruncate(?:Sync)?\b|\bopen\([^()]{1,99}, *["']wb?["']\)(?:\.close\(|\s*(?:for\b|;|$))"""
_EMPTIES += r"""|\b(?:write_text|write_bytes|writeFileSync|File\.write)\((?:[^()]{1,99}, *)?b?(?:''|"")\)"""
_CLIENT = r"(?i)boto|aws|google\.cloud|azure|kubernetes|docker|redis|mongo|psycopg|mysql|sqlalchemy|prisma"
_CLIENT += r"|elasticsearch|sequelize|knex|firebase|supabase|\b(?:db|database|objects)\b"
_DESTROYS = r"(?i)(?:\.|->)(?:(?:delete|drop|destroy|terminate|purge|truncate)\w*|flush_?(?:all|db))\b"
_SENDS = r"\b(?:socket|fsockopen|TCPSocket|smtplib)\b|\b(?:requests|httpx|axios)\.(?:post|put|patch|delete)\b"
_BEYOND_FILES = {
    _SENDS: ("data sent over the network", "may send data out"),
    r"\b(?:os|process|Process)\.kill": ("a signal to processes", "signals processes"),
}


def note_plain_harm(call: "Invocation", code: str) -> None:
    scope, call.scope = call.scope, call.scope.dead()  # whether the code gets there can't be told
    for command in _commands(code, call.program.startswith(("perl", "ruby", "php")))[:_MAX_FINDS]:
        roles.apply(call, "shell", [command])
    for path in _removed_trees(call, code)[:_MAX_FINDS]:
        roles.apply(call, "purge", [path])
    call.scope = scope
    if re.search(_TREE, code) or (re.search(_DELETES, code) and re.search(_SELECTS, code)):
        call.ledger.concern(Risk.HIGH, f"{call.name} runs code that deletes a tree or a selection of files")
    if re.search(_EMPTIES, code) and re.search(_SELECTS, code):
        call.ledger.concern(Risk.HIGH, f"{call.name} runs code that empties a selection of files")
    has_download = DOWNLOADED in call.shell.stdin.unknown or re.search(r"urlopen|https?://", code)
    if re.search(r"\b(?:exec|eval)\b", code) and has_download:
        call.ledger.concern(Risk.HIGH, "runs downloaded code")
    if re.search(DESTRUCTIVE_SQL, code) or (re.search(_CLIENT, code) and re.search(_DESTROYS, code)):
        call.ledger.beyond("whatever it changes in a database or in the cloud")
        call.ledger.concern(Risk.HIGH, f"{call.name} runs code that may destroy data or resources")
    for pattern, (beyond, why) in _BEYOND_FILES.items():
        if re.search(pattern, code):
            call.ledger.beyond(beyond)
            call.ledger.concern(Risk.HIGH, f"{call.name} runs code that {why}")


def _commands(code: str, has_backticks: bool) -> list[str]:
    lists = [re.findall(_STRING, words) for words in re.findall(_WORD_LIST, code)]
    commands = [" ".join(map("".join, words)) for words in lists]
    commands += map("".join, re.findall(_COMMAND, code))
    commands += map("".join, re.findall(r"`([^`]+)`|(?:\bqx|%x)[({]([^)}]+)", code)) if has_backticks else []
    return [command for command in commands if "$" not in command]  # the language may fill these in


def _removed_trees(call: "Invocation", code: str) -> list[str]:
    paths = ["".join(found) for found in re.findall(rf"{_TREE}\s*+\(?\s*+{_STRING}(?!\s*[+%.])", code)]
    return paths + [call.scope.text("HOME")] * bool(re.search(rf"{_TREE}\s*\(\s*{_HOME}", code))
