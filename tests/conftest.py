import gc
import itertools
import os
import signal

import pytest
from few_patterns import compiling_few
from hypothesis import settings

from ai_cli.core.portable import IS_WINDOWS
from ai_cli.core.records import Place

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

_KEPT_VARIABLES = {"PATH", "TMPDIR", "CI"}
_KEPT_VARIABLES |= {"SYSTEMROOT", "PATHEXT", "PYTHONPATH", "TEMP"} if IS_WINDOWS else set()
_numbers = itertools.count()


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail a test that would be skipped")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than there are cores, since many tests wait for a terminal or a time limit."""
    return min(os.cpu_count() + 1, 12)


def pytest_configure():
    """A shell ignores these for a job in its background, and every program under test would inherit that."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for number in () if IS_WINDOWS else (signal.SIGQUIT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.nodeid.startswith("tests/terminal") and "pwsh" in item.name:  # it takes seconds to open
            item.add_marker(pytest.mark.slow)
    # A fork is several times slower once a worker has loaded the SDKs.
    forking = ("tests/undo", "tests/run", "tests/safety/risk/test_differential", "tests/dialects")
    items.sort(key=lambda item: not item.nodeid.startswith(forking))


def pytest_collection_finish():
    """The collector would go through all that is loaded, again and again."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", report.longrepr[2]
    return report


@pytest.fixture
def tmp_path(tmp_path_factory):
    """To number a folder, pytest's own would list those of all earlier tests."""
    return tmp_path_factory.mktemp(f"test{next(_numbers)}", numbered=False)


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """A scratch home, and an environment that holds none of the developer's settings or keys."""
    folder = tmp_path_factory.mktemp(f"home{next(_numbers)}", numbered=False)
    for name in os.environ.keys() - _KEPT_VARIABLES:
        if not name.startswith("PYTEST_"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("USERPROFILE" if IS_WINDOWS else "HOME", str(folder))
    monkeypatch.setenv("AI_CLI_HOME", str(folder / "ai-cli"))
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    return folder


@pytest.fixture(autouse=True)
def work(tmp_path, monkeypatch):
    """An empty scratch folder, which is the working folder."""
    folder = tmp_path / "work"
    folder.mkdir()
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def few_patterns(tmp_path):
    with compiling_few(tmp_path):
        yield


@pytest.fixture
def place(home, work):
    return Place.here()
