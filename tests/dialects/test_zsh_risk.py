"""zsh's own words. The commands are judged, never run."""

import pytest
from other_shells import place_in

from ai_cli.core.records import Coverage, Risk
from ai_cli.safety.effects import analyse
from ai_cli.safety.risk import classify

LEVELS = {
    Risk.LOW: ["print -l *.txt", "whence ls", "noglob ls", "=ls"],
    Risk.MEDIUM: [
        "print -v path .", "print -P '$(./run)'", "nocorrect rm a.txt", "setopt extendedglob; rm '^a'",
    ],
    Risk.HIGH: [
        "noglob git push --force", "setopt extendedglob; rm ^a.txt", "set -o extended_glob; rm b#.txt",
    ],
    Risk.CRITICAL: [
        "noglob rm -rf /", "nocorrect A=1 rm -rf /", "repeat 1 rm -rf ~", "repeat 1 { rm -rf ~ }",
        "- rm -rf ~", "=rm -rf ~", "sudo =rm -rf /", "nocorrect noglob rm -rf /", "zsh -c 'noglob rm -rf /'",
    ],
}  # fmt: skip


@pytest.mark.parametrize(("risk", "command"), [(risk, each) for risk in LEVELS for each in LEVELS[risk]])
def test_a_command_gets_its_level(work, risk, command):
    (work / "a.txt").touch()
    place = place_in(work, "zsh")
    assert classify(analyse(command, place), Coverage.FULL, place).risk == risk


@pytest.mark.parametrize("command", ["setopt extendedglob; rm ^a", "noglob rm *", "repeat 2 mv a b"])
def test_its_files_are_not_claimed_to_be_known(work, command):
    assert analyse(command, place_in(work, "zsh")).unforeseen
