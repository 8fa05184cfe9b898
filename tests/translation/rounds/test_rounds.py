"""Rounds of model-written requests keep their right answers, by outcome where these can be run.

An answer that can only be read is judged and stored with `benchmarks/rounds.py`.
"""

import pytest
from outcomes import ROUNDS, STORED_DAY, environment, judge, make_project, tasks_of

from ai_cli.translation.mapper import loading
from ai_cli.translation.mapper.search import choices
from ai_cli.translation.mapper.translator import answer

ADDED = ("zorbly", "not", "except")


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return make_project(tmp_path_factory.mktemp("rounds"))


@pytest.fixture
def command_for(project):
    env = environment(project, STORED_DAY)
    return lambda request: getattr(answer(request, loading.load(), env)[0], "command", None)


@pytest.mark.parametrize("name", sorted(path.name for path in ROUNDS.glob("*.jsonl")))
@pytest.mark.slow
def test_right_answers_stay_right_and_no_wrong_one_is_added(name, project, command_for):
    failures = []
    for task in tasks_of(ROUNDS / name):
        command = command_for(task["request"])
        verdict, difference = judge(task, command, project)
        is_open = task["reference"] and "accepted" not in task and verdict in ("declined", "to read")
        if verdict != "right" and not is_open:
            failures.append(f"{task['request']}: {verdict} {command} {difference}")
    assert failures == []


@pytest.fixture
def only_possible_answers(monkeypatch):
    """A choice with a blank, or one that lists the added word as unread, is no answer and slow to write."""
    ranked = choices.ranked

    def may_answer(match):
        return not match.blanks and not any(match.query.keys[at] in ADDED for at in match.unread)

    monkeypatch.setattr(
        choices, "ranked", lambda *given: [it for it in ranked(*given) if may_answer(it.match)]
    )


@pytest.mark.usefixtures("only_possible_answers")
@pytest.mark.slow
def test_no_added_word_is_dropped(command_for):
    tasks = [task for path in sorted(ROUNDS.glob("r*.jsonl")) for task in tasks_of(path)]
    dropped = []
    for number, task in enumerate(tasks[::3]):
        words = task["request"].split()
        words.insert(number % (len(words) + 1), ADDED[number % 3])
        command = command_for(" ".join(words))
        if command and command == command_for(task["request"]):
            dropped.append(" ".join(words))
    assert dropped == []
