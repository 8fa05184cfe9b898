"""Model-written requests about model-made files keep their right answers, by outcome where a command changes.

`benchmarks/table_requests.py` stores the answers that are right.
"""

from pathlib import Path

import pytest
from table_outcomes import judge, tasks_of

ROUNDS = sorted(path.parent for path in Path(__file__).parent.glob("*/requests.jsonl"))


@pytest.mark.parametrize("folder", ROUNDS, ids=lambda folder: folder.name)
@pytest.mark.slow
def test_right_answers_stay_right(folder):
    tasks = [task for task in tasks_of(folder) if "accepted" in task]
    verdicts = {task["request"]: judge(task, folder / "files") for task in tasks}
    assert len(tasks) > 100
    assert {request: found for request, found in verdicts.items() if found[0] != "right"} == {}
