"""The intent parser: is this line empty, a built-in, shell text or a request?"""

from ai_cli.core.errors import LimitError
from ai_cli.core.records import Intent
from ai_cli.translation.intent.categories import categorize

__all__ = ["MAX_REQUEST_LENGTH", "argument_text", "check_length", "parse"]

MAX_REQUEST_LENGTH = 4000

_PHRASES = {
    **dict.fromkeys(("help", "?"), "help"),
    **dict.fromkeys(("exit", "quit", "q", "bye"), "exit"),
    **dict.fromkeys(
        ("history", "show history", "cli history", "ai-cli history", "show ai-cli history"), "history"
    ),
}
_TAKING_BACK = ("undo", "revert", "redo")
_THE_LAST = (
    *("that", "it", "this", "what you did", "what you just did", "what i just did"),
    *(
        f"{which} {what}"
        for which in ("last", "the last", "my last", "that", "that last")
        for what in ("command", "one", "thing", "step", "action")
    ),
)
_ASIDES = ("please", "oops", "no", "actually", "sorry", "wait", "ok", "hmm", "oh", "ugh")
_GOING_BACK = (
    "go back one step", "cancel last action", "cancel the last action", "cancel this", "cancel that",
)  # fmt: skip
_RETURNING = "put move bring change set turn come go get return restore make"
_AS_IT_WAS = (
    "it them that this those these everything all things the files back like as how to way where they"
)
_WHAT_CHANGED = ("what did you just change", "what did you change", "what did you just do")
_CONFLICT_FLAGS = ("--force", "--skip")
_UNDO_SHAPES = ("", "N", "list", "stack", "last", "last N", "diff", "diff N", "size", "purge", "purge N")


def parse(line: str) -> Intent:
    """Shell text has its own limit, which is checked where it is parsed."""
    text = line.strip()
    if text.startswith("!"):
        command = text[1:].lstrip()
        return Intent("shell", command) if command else Intent("empty", "")
    check_length(text)
    if not text:
        return Intent("empty", "")
    return _builtin(text.split()) or Intent("request", text, categorize(text))


def argument_text(line: str, intent: Intent) -> str:
    """What follows a built-in's name. Paths and other free text stay as they were typed."""
    is_verbatim = line.startswith("/") or "--" in intent.arguments
    return "".join(line.split(maxsplit=1)[1:]) if is_verbatim else " ".join(intent.arguments)


def check_length(request: str) -> None:
    if len(request) > MAX_REQUEST_LENGTH:
        raise LimitError(f"the request has {len(request):,} characters; the limit is {MAX_REQUEST_LENGTH:,}")


def _builtin(words: list[str]) -> Intent | None:
    name, *rest = lowered = [word.lower() for word in words]
    if name.startswith("/") and len(name) > 1 and "/" not in name[1:]:
        return Intent("builtin", name[1:], arguments=tuple(words[1:]))
    if phrase := _PHRASES.get(" ".join(lowered)):
        return Intent("builtin", phrase)
    before_paths = rest[: rest.index("--")] if "--" in rest else rest
    shape = " ".join(
        "N" if word.isdecimal() else word for word in before_paths if word not in _CONFLICT_FLAGS
    )
    if name in ("undo", "redo") and shape in _UNDO_SHAPES:
        return Intent("builtin", name, arguments=tuple(rest))
    return _undo_in_words(lowered)


def _undo_in_words(words: list[str]) -> Intent | None:
    """As in "undo that", "oops, take it back" and "redo the last command"."""
    flags = tuple(word for word in words if word in _CONFLICT_FLAGS)
    bare = (word.strip(",.!?") for word in words if word not in flags)
    said = " ".join(word for word in bare if word not in _ASIDES)
    said = said.removeprefix("that was a mistake ").removeprefix("i want to ")
    if said in _WHAT_CHANGED:
        return Intent("builtin", "undo", arguments=("diff",))
    verb, _, rest = ("undo that" if _asks_to_go_back(said, words) else said).partition(" ")
    if verb == "take" and rest.endswith(" back"):
        verb, rest = "undo", rest.removesuffix(" back")
    if verb not in _TAKING_BACK or rest not in _THE_LAST:
        return None
    return (
        Intent("builtin", "redo", arguments=flags)
        if verb == "redo"
        else Intent("builtin", "undo", arguments=("last", *flags))
    )


def _asks_to_go_back(said: str, typed: list[str]) -> bool:
    """As in "put them back" and "come back like before". A bare "go back" is about folders."""
    verb, *rest = said.split() or [""]
    if said in _GOING_BACK or (said == "go back" and typed[0].strip(",.!") in ("oops", "no", "wait")):
        return True
    names_the_past = rest[-1:] in (["before"], ["was"], ["were"])
    is_put_back = verb in ("put", "move", "bring", "change") and rest[1:] and rest[-1] == "back"
    is_plain = {*rest} <= {*_AS_IT_WAS.split(), "before", "was", "were"}
    return verb in _RETURNING.split() and is_plain and bool(names_the_past or is_put_back)
