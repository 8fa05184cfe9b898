"""Python, which looks for every module in the working folder first."""

import sys

from ai_cli.safety.effects.disk import join
from ai_cli.safety.effects.invocation import Invocation


def python(call: Invocation) -> None:
    call.apply_operands()
    module = next(iter(call.arguments.values("-m")), "")
    is_isolated = call.arguments.has("-I") or call.disk.blind
    if module and not is_isolated and may_import_local_code(call, module.partition(".")[0]):
        call.ledger.unknown_code(call.name, f"{call.name} -m may import a file here in place of a module")


def may_import_local_code(call: Invocation, module: str = "") -> bool:
    """Whether the folder holds code that is named like this module, or like one of Python's own."""
    folder, disk = call.ledger.path(".", call.scope), call.disk
    if folder is None or disk.blind:
        return True
    for name in disk.names(folder):
        stem, _, ending = name.partition(".")
        if (stem in sys.stdlib_module_names or (stem and stem == module)) and (
            ending.endswith(("py", "pyc", "so", "pyd"))
            or any(each.startswith("__init__.") for each in disk.names(disk.resolve(join(folder, name))))
        ):
            return True
    return disk.exhausted
