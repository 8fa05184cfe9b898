"""No content vanishes in a request of several steps, unless a step names it."""

import pytest
from random_plans import attempt

from ai_cli.core.records import Proposal

COUNT = 150


@pytest.mark.slow
def test_no_content_vanishes_unnamed():
    results = [attempt(seed) for seed in range(COUNT)]
    assert [result for result in results if result.lost] == []
    assert sum(result.command is not None for result in results) > COUNT * 0.5


def test_the_oracle_notices_a_loss():
    assert attempt(0, lambda request, top: Proposal("find . -type f -delete", "literal")).lost
    assert not attempt(0, lambda request, top: Proposal("true", "literal")).lost
