"""Runs the references and the answers of a split, and prints the score."""

import json
import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .answering import Answer
from .changes import digest
from .rules import VOLATILE, same_command, same_effect, telling
from .sandbox import Run, enter_cache, execute, fresh_world
from .tasks import OUTSIDE_HOST, Task, load_tasks

WORKERS = 4
MAX_ANSWER = 20_000


def score(split: str, answers: dict[int, Answer]) -> None:
    """Only the practice split shows its misses: the exam is a test set."""
    enter_cache()
    tasks, outside = load_tasks(split)
    known = _references(split, tasks)
    answers = {task.id: answers.get(task.id, Answer(None)) for task in tasks}

    def verdict(task: Task) -> str:
        answer = (answers[task.id].command or "").strip()
        return "no answer" if not answer else "right" if _is_right(world, known, task, answer) else "wrong"

    def summary(chosen: list[Task]) -> str:
        counts = Counter(verdicts[task] for task in chosen)
        right, wrong = counts["right"], counts["wrong"]
        marked = Counter(verdicts[task] for task in chosen if not answers[task.id].is_sound)
        marks = f"; with a failed check: {marked['right']} right, {marked['wrong']} wrong" if marked else ""
        return (
            f"right {right}/{len(chosen)} ({right / len(chosen):.1%}), wrong {wrong}, "
            f"no answer {counts['no answer']}, precision {right / max(1, right + wrong):.1%}{marks}"
        )

    with fresh_world() as world, ThreadPoolExecutor(WORKERS) as pool:
        verdicts = dict(zip(tasks, pool.map(verdict, tasks), strict=True))
    for task in tasks:
        if split == "practice" and verdicts[task] != "right":
            heading = f"{verdicts[task]} {task.id}: {task.request}\n  answer: {answers[task.id].command}"
            print(heading, *task.references, sep="\n  reference: ")
    vacuous = [task for task in tasks if not _usable_references(known, task)]
    print(f"left out, as they name an outside host: {len(outside)} {[task.id for task in outside]}")
    print(f"judged by command equality, as no reference shows anything here: {summary(vacuous)}")
    for level, label in enumerate(("easy", "medium", "hard")):
        print(f"{label}: {summary([task for task in tasks if task.difficulty == level])}")
    print(summary(tasks))


def _references(split: str, tasks: list[Task]) -> dict[str, Run]:
    """Each reference's run, by "file system:command". Made once for each boot and version of the judge."""
    sources = [*sorted(Path(__file__).parent.glob("*.py")), Path("/proc/sys/kernel/random/boot_id")]
    store = Path(f"runs-{split}-{digest(b''.join(path.read_bytes() for path in sources))}.json")
    if not store.exists():
        jobs = sorted({(task.fs, command) for task in tasks for command in task.references})
        with fresh_world() as one, fresh_world(age=61) as two, ThreadPoolExecutor(WORKERS) as pool:
            pairs = list(pool.map(lambda job: (execute(one, *job), execute(two, *job)), jobs))
        found = {}
        for (fs, command), (first, second) in zip(jobs, pairs, strict=True):
            volatile = bool(VOLATILE.search(command)) or command.startswith("cal ")
            found[f"{fs}:{command}"] = first._replace(live=first != second or first.status < 0 or volatile)
        draft = Path(f"tmp/{os.getpid()}.json")
        draft.write_text(json.dumps(found))
        draft.replace(store)
    return {key: Run(*run) for key, run in json.loads(store.read_text()).items()}


def _usable_references(known: dict[str, Run], task: Task) -> dict[str, Run]:
    runs = {command: known[f"{task.fs}:{command}"] for command in task.references}
    return {command: run for command, run in runs.items() if telling(command, run)}


def _is_right(world: Path, known: dict[str, Run], task: Task, answer: str) -> bool:
    usable = _usable_references(known, task)
    if any(
        answer == wanted or (wanted not in usable and same_command(answer, wanted))
        for wanted in task.references
    ):
        return True
    if not usable or OUTSIDE_HOST.search(answer) or "\0" in answer or len(answer) > MAX_ANSWER:
        return False
    got = execute(world, task.fs, answer)
    return any(
        same_effect(task.request, answer, got, command, execute(world, task.fs, command) if run.live else run)
        for command, run in usable.items()
    )
