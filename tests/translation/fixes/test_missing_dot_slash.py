from pathlib import Path

from fixing import fixed, make


def test_a_script_in_this_folder():
    Path("deploy").touch(0o755)
    assert fixed("X=1 deploy --now", 127) == "X=1 ./deploy --now"


def test_one_that_lacks_its_execute_bit_too():
    make("run.sh")
    assert fixed("run.sh", 127) == "chmod +x ./run.sh && ./run.sh"


def test_a_document_is_no_script():
    make("notes.txt")
    assert fixed("notes.txt", 127) is None
