import os

from fixing import fixed, make


def test_fix():
    make("my run.sh")
    assert fixed("true && './my run.sh' now", 126) == "true && chmod +x './my run.sh' && './my run.sh' now"


def test_a_script_that_failed_by_itself():
    make("run.sh")
    os.chmod("run.sh", 0o755)
    assert fixed("./run.sh", 1) is None
