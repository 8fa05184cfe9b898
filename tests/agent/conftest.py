import pytest

from ai_cli.agent import workspace
from ai_cli.ui.agent import controller


@pytest.fixture
def no_sandbox(monkeypatch):
    for module in (workspace, controller):
        monkeypatch.setattr(module, "has_sandbox", lambda: False)
