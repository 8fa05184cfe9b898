"""Recognises commands that only count what they read, and so show no secret."""

from ai_cli.shell import syntax
from ai_cli.shell.syntax import Node

_COUNTERS = ("wc", "md5sum", "sha1sum", "sha256sum", "shasum", "cksum")


def only_counts(node: Node) -> bool:
    """Whether it is `wc`, a checksum or `grep -c`, which show nothing of their input."""
    if not isinstance(node, syntax.Simple) or not all(isinstance(p, syntax.Text) for p in _parts(node)):
        return False
    name, *rest = [word.bare for word in node.words] or [""]
    if name == "grep":
        return rest[:1] in (["-c"], ["-q"])
    return name in _COUNTERS and all(word in ("-l", "-w", "-c", "-m") and name == "wc" for word in rest)


def is_counted(pipeline: syntax.Pipeline) -> bool:
    """Whether a pipeline only counts what it reads, as `cat .env | wc -l` does."""
    return only_counts(pipeline.stages[-1]) and all(
        isinstance(stage, syntax.Simple)
        and not stage.redirects
        and stage.words[0].bare in ("cat", "grep", "head", "tail", "cut")
        and all(isinstance(part, syntax.Text) for part in _parts(stage))
        for stage in pipeline.stages[:-1]
    )


def _parts(node: syntax.Simple) -> list[syntax.Part]:
    return [part for word in (*node.words, *(each.target for each in node.redirects)) for part in word.parts]
