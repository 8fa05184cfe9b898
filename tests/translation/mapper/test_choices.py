"""What is offered for a request that the grammar can't read."""

from ai_cli.translation.mapper import examples, loading


def test_some_pattern_reads_each_task():
    assert list(examples.task_problems(loading.load(), of_user=False)) == []
