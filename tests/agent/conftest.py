import pytest

from ai_cli.agent import workspace
from ai_cli.ui.agent import desk


@pytest.fixture
def no_sandbox(monkeypatch):
    for module in (workspace, desk):
        monkeypatch.setattr(module, "has_sandbox", lambda: False)
