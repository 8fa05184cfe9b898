"""`ai-cli init`, and the reply to a shell hook that has called ai-cli."""

import re
from collections.abc import Callable, Iterator

from ai_cli.core.errors import UsageError
from ai_cli.core.records import Place
from ai_cli.pipeline.session import Session
from ai_cli.shell.hooks import SUFFIXES, Hook, Record, Word, carried, script
from ai_cli.ui.console import Console


def print_hook(console: Console, shell: str) -> int:
    if shell not in SUFFIXES:
        raise UsageError(f"usage: ai-cli init {'|'.join(SUFFIXES)}")
    console.data.verbatim(current_script(shell)[0].removesuffix("\n"))
    if console.data.is_live:
        console.notice(f"that is the hook; to install it, run: {how_to_install(shell)}")
    return 0


def current_script(shell: str) -> tuple[str, str]:
    return script(shell, list(_words()))


def how_to_install(shell: str) -> str:
    """The command that installs the hook, taken from the script's header."""
    return current_script(shell)[0].split("\n")[1].lstrip("# ")


def serve_hook(console: Console, session: Session, serve: Callable[[], int], is_one_line: bool) -> int:
    """Calls `serve`, which does what the arguments ask, and then replies to the hook."""
    hook, start = session.hook, session.place
    if not hook:
        console.notice("this shell's hook is from another version; reinstall it with `ai-cli init`")
        return serve()
    if hook.typed and session.store.oldest_time() is not None:
        from ai_cli.ui.typed_lines import note_typed_lines

        note_typed_lines(session, hook)
    if hook.reports:
        hook.answer([Record("noted", "")])
    if hook.line:
        from ai_cli.ui.hotkey import answer_hotkey

        return answer_hotkey(console, session, hook)
    if is_one_line:  # after which the shell is next
        session.hand_over = lambda command: _hand_over(command, hook, session.place)
    try:
        status = serve()
    finally:
        _hand_back(hook, session, start)
    if status and session.failure and console.err.is_live:
        from ai_cli.ui.fix_command import offer_fix

        offer_fix(console, session, "ai fix")
    return status


def _hand_over(command: str, hook: Hook, place: Place) -> bool:
    from ai_cli.safety.effects import analyse
    from ai_cli.shell.hooks.own_commands import for_the_shell

    if record := for_the_shell(command, hook, place, lambda text: analyse(text, place)):
        hook.answer([record] if hook.is_hidden else [Record("history", "", record.value), record])
    return bool(record)


def _hand_back(hook: Hook, session: Session, start: Place) -> None:
    records = carried(start, session.place)
    if any("activate" in command.lower() for command, _ in session.ran):
        from ai_cli.shell.hooks.own_commands import with_activation

        records = with_activation(records, hook, start, session.place)
    for command, status in session.ran:
        records += [Record("history", "", hook.as_typed(command))] * (not hook.is_hidden)
        records.append(Record("ran", str(status), command))
    hook.answer(records)


def _words() -> Iterator[Word]:
    """Read from the parser and its help, so that completion can't drift from them."""
    from ai_cli.ui.builtins import BUILTINS
    from ai_cli.ui.parser import parser

    ours = parser()
    for action in ours._actions:
        for flag in action.option_strings:
            yield Word("-", flag, action.help or "")
            yield from (Word(flag, choice) for choice in action.choices or ())
    for usage, meaning in re.findall(r"(?m)^  ai-cli ([a-z].*?)  +(.+)$", ours.description or ""):
        for name in re.findall(r"(?:^| \| )([a-z]+)\b", usage.partition("[")[0]):
            yield Word("^", name, meaning.partition(";")[0])
            choices = SUFFIXES if name == "init" else BUILTINS[name].choices if name in BUILTINS else ()
            yield from (Word(name, choice) for choice in choices if not choice.startswith("-"))
