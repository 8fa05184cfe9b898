"""gzip and its kin, which replace a file by its packed or unpacked form."""

from ai_cli.core.records import Act, Step, Target
from ai_cli.safety.effects.handlers.searching import read_secrets
from ai_cli.safety.effects.invocation import Invocation
from ai_cli.safety.effects.values import KEYBOARD, is_known

# For each family, its own suffix first, each with what unpacking leaves in its place.
_SUFFIXES = {
    "gz": {".gz": "", ".tgz": ".tar", ".taz": ".tar", ".z": "", ".Z": "", "-gz": "", "-z": "", "_z": ""},
    "bz": {".bz2": "", ".bz": "", ".tbz2": ".tar", ".tbz": ".tar"},
    "xz": {".xz": "", ".txz": ".tar", ".lzma": "", ".tlz": ".tar", ".lz": ""},
    "zs": {".zst": "", ".tzst": ".tar"},
}
_FAMILIES = {"gzip": "gz", "gunzip": "gz", "pigz": "gz", "unpigz": "gz", "bzip2": "bz", "bunzip2": "bz"}
_FAMILIES |= {"pbzip2": "bz", "xz": "xz", "unxz": "xz", "zstd": "zs", "unzstd": "zs"}
_OPTION_VARIABLES = ("GZIP", "PIGZ", "BZIP", "BZIP2", "XZ_OPT", "XZ_DEFAULTS")


def compress(call: Invocation) -> None:
    arguments, family = call.arguments, _FAMILIES[call.program]
    direction = arguments.last_of("-d", "-z")
    unpacks = direction == "-d" or (direction is None and "un" in call.program)
    keeps = not arguments.has("--rm") if family == "zs" else arguments.has("-k")
    if any(call.scope.get(name) for name in _OPTION_VARIABLES):
        call.ledger.cannot_foresee(f"a variable gives {call.name} more options")
    call.apply_operands()
    call.ledger.vague += call.ledger.selecting and not call.operands and call.shell.stdin is KEYBOARD
    for word in call.operands:
        if arguments.has("-c") and arguments.has("-r"):
            read_secrets(call, word)
        if word == "-" or arguments.has("-c"):
            continue
        if not is_known(word):
            call.locate(word, Act.MOVE, follow=False)
        elif arguments.has("-o"):
            _replace(call, word, None, keeps)
        elif unpacks:
            _unpack(call, word, _SUFFIXES[family], keeps)
        else:
            suffixes = _SUFFIXES[family]
            packed = word.endswith(tuple(suffixes)) and family != "zs" and not arguments.has("-f")
            _replace(call, word, word + next(iter(suffixes)), keeps, possible=not packed)


def _unpack(call: Invocation, word: str, suffixes: dict[str, str], keeps: bool) -> None:
    suffix = next((each for each in suffixes if word.lower().endswith(each.lower())), None)
    if suffix:
        _replace(call, word, word[: -len(suffix)] + suffixes[suffix], keeps)
    else:  # gzip tries the name with a suffix, and bzip2 makes a name up
        call.ledger.cannot_foresee(f"{call.name} must guess what {word} unpacks to")
        _replace(call, word + next(iter(suffixes)), word, keeps)


def _replace(call: Invocation, word: str, result: str | None, keeps: bool, possible: bool = True) -> None:
    ledger, forced = call.ledger, call.arguments.has("-f")
    source = call.locate(word, Act.MOVE, follow=False)
    path = result and call.locate(result, Act.WRITE, follow=False)
    if source is None:
        return
    kind = call.disk.kind(source)
    happens: bool | None = possible and (kind == "file" or (kind == "link" and (forced or None)))
    if path:
        if call.disk.entry(path) and not forced:
            if happens is not False:
                ledger.note_skip(source, path, call.scope)
            # It asks, or with no terminal refuses.
            happens = False if ledger.journal.is_on else happens and None
        happens = ledger.change(Step(Target(path, Act.WRITE)), call.scope, happens, replaces=forced)
        if happens is not False and call.scope.live:
            ledger.journal.note("pack", ledger.path(word, call.scope) or source, path)
    if not keeps and kind != "folder":
        ledger.change(Step(Target(source, Act.MOVE)), call.scope, happens)
