from pathlib import Path

import pytest

from ai_cli.core.errors import UsageError
from ai_cli.core.records import Coverage, Place
from ai_cli.safety.effects import analyse
from ai_cli.safety.risk import classify
from ai_cli.safety.risk.policy import Policy, decide, load_policy, policy_path

POLICY = Policy(
    allow=("make test", "rm", "./deploy staging", "git commit", "sh"),
    ask=("git push", "cat secrets.txt"),
    deny=("git push --force", "shred", "frob destroy"),
)


def rule(command, policy=POLICY, strict=False):
    place = Place.here()
    effects = analyse(command, place)
    return decide(effects, classify(effects, Coverage.FULL, place), policy, strict)


def save(text):
    path = Path(policy_path())
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text.encode())


@pytest.mark.parametrize(
    ("command", "action"),
    [
        ("make test", "allow"),
        ("cd . && nice make test | tail", "allow"),
        ("./deploy staging", "allow"),
        ("ls", "default"),
        ("make clean test", "default"),
        ("./make test", "default"),
        ("make test; touch x", "default"),
        ("make test > log", "default"),
        ("make test $(touch x)", "default"),
        ("make test; cat .env", "default"),
        ("sudo make test", "default"),
        ("sh -c 'touch x'", "default"),
        ("LD_PRELOAD=x.so make test", "default"),
        ("git -c core.editor=./x commit", "default"),
        ("make test && git push", "ask"),
        ("cat secrets.txt", "ask"),
        ("$(cat name) x", "ask"),
        ("git -C . push origin -f", "deny"),
        ("echo a | xargs /usr/bin/shred", "deny"),
        ("frob --region eu destroy", "deny"),
        ("rm -rf /", "deny"),
    ],
)
def test_the_strictest_rule_wins(command, action):
    assert rule(command).action == action


def test_a_ruling_names_its_rule():
    assert rule("git push -f").reason == 'the policy denies "git push --force"'


def test_strict_mode_denies_what_is_neither_described_nor_allowed():
    assert rule("ls | frobnicate", strict=True) == (
        "deny",
        "strict mode is on, and frobnicate is neither described nor allowed",
    )
    assert rule('eval "$(cat x)"', strict=True).action == "deny"
    assert rule("./deploy staging", strict=True).action == "allow"
    assert rule("touch x", strict=True).action == "default"


def test_no_file_is_no_policy():
    assert load_policy() == Policy()


def test_a_file_saved_on_windows_is_read():
    save('\ufeffversion = 1\r\ndeny = ["git push"]\r\n')
    assert load_policy() == Policy(deny=("git push",))


@pytest.mark.parametrize(
    ("text", "cause"),
    [("version = 2", "version 2"), ("denny = []", "denny"), ('deny = "rm"', "list"), ("deny = [", "TOML")],
)
def test_a_broken_file_is_never_taken_for_an_empty_one(text, cause):
    save(text)
    with pytest.raises(UsageError, match=cause):
        load_policy()
