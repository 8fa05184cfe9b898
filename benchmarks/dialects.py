"""How many of the patterns' examples get an answer in each dialect, and how those answers are judged.

    python benchmarks/dialects.py [--list]

Nothing is run. Each example is read in the scratch folder that its pattern describes.
"""

import subprocess
import sys
from collections import Counter
from collections.abc import Iterator

from ai_cli.core.records import Coverage, Proposal, Risk
from ai_cli.safety.effects import analyse
from ai_cli.safety.risk import classify
from ai_cli.translation.mapper import examples, loading
from ai_cli.translation.mapper.grammar import library
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.translator import answer

_WALK_LIMIT = 500


def dialects_of(env: Environment) -> dict[str, Environment]:
    others = {shell: env._replace(place=env.place._replace(shell=shell)) for shell in ("zsh", "pwsh")}
    return {"bash": env, "bsd": env._replace(dialect="bsd"), **others}


def risk_of(command: str, env: Environment) -> tuple[Risk, bool]:
    effects = analyse(command, env.place, _WALK_LIMIT)
    is_unknown = any(
        each.unknown_code or each.reason.startswith("doesn't parse") for each in effects.concerns
    )
    return classify(effects, Coverage.FULL, env.place, _WALK_LIMIT).risk, is_unknown


def findings() -> Iterator[tuple[str, str, str]]:
    """Each dialect, what became of an example in it, and the command."""
    loaded = loading.load()
    for pattern in loaded.patterns():
        for way in pattern.ways:
            with examples.staged(way) as staged:
                for request in way.examples:
                    yield from _findings_of(request, loaded, dialects_of(staged))


def _findings_of(
    request: str, loaded: library.Library, dialects: dict[str, Environment]
) -> Iterator[tuple[str, str, str]]:
    in_bash = Risk.LOW, False
    for name, env in dialects.items():
        proposal = answer(request, loaded, env)[0]
        if not isinstance(proposal, Proposal):
            continue
        command, judged = proposal.command, risk_of(proposal.command, env)
        yield name, "answered", command
        in_bash = judged if name == "bash" else in_bash
        if judged[1] and not in_bash[1]:
            yield name, "unknown code, unlike in bash", command
        elif judged[0] != in_bash[0]:
            yield name, f"rated {'lower' if judged[0] < in_bash[0] else 'higher'} than in bash", command
        if name == "zsh" and subprocess.run(["zsh", "-fnc", command], capture_output=True).stderr:
            yield name, "not valid", command


def main() -> None:
    found = list(findings())
    for (dialect, what), count in sorted(Counter(each[:2] for each in found).items()):
        print(f"{dialect:5} {count:5} {what}")
    if "--list" in sys.argv:
        print(*sorted({" | ".join(each) for each in found if each[1] != "answered"}), sep="\n")


if __name__ == "__main__":
    main()
