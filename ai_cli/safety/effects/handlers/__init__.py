"""Code for what a description can't say. A description names its handler with `code`.

A handler takes over the call's operands; the flags' effects have been applied by then.
"""

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ai_cli.safety.effects.invocation import Invocation

_HANDLERS = {
    "state": "cd pushd declare unset read options shopt shift let alias",
    "control": "jump status test evaluate source trap same_shell",
    "output": "echo printf ls which base64 pwd basename dirname seq subset tr date env printenv",
    "ordering": "sort cut",
    "files": "rm shred rmdir mkdir touch truncate tee chmod chown",
    "copying": "cp mv ln",
    "compression": "compress",
    "archives": "tar unzip zip_files",
    "signals": "kill",
    "find": "find",
    "xargs": "xargs",
    "parallel": "parallel",
    "overwriting": "rsync install rename",
    "searching": "grep ripgrep git_grep diff",
    "git": "git_clean git_branch git_patch",
    "python": "python",
    "sed": "sed",
    "perl": "one_liner",
    "awk": "awk",
    "query": "query",
}
MODULES = {name: module for module, names in _HANDLERS.items() for name in names.split()}


def load(name: str) -> Callable[["Invocation"], None]:
    handler: Callable[[Invocation], None] = getattr(import_module(f"{__name__}.{MODULES[name]}"), name)
    return handler
