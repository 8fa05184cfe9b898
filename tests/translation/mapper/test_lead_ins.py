"""Model-written requests: what stands before and after a request is read, if it asks nothing."""

import pytest

from ai_cli.core.records import NoAnswer, Place
from ai_cli.translation.mapper import loading
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.translator import answer


@pytest.fixture(autouse=True)
def project(work):
    (work / "notes.txt").touch()
    (work / "docs").mkdir()


def read(request):
    env = Environment(Place.here(), "gnu", is_root=False, programs=["systemctl", "docker", "dpkg", "apt"])
    return answer(request, loading.load(), env)[0]


@pytest.mark.parametrize(
    ("plain", "framed"),
    [
        ("delete notes.txt", "what is the bash command to delete notes.txt"),
        ("delete notes.txt", "how would one go about deleting notes.txt?"),
        ("delete notes.txt", "can someone tell me the easiest way of deleting notes.txt in Linux"),
        ("list open ports", "shell command for listing open ports"),
        ("show free memory", "How to show free memory on Ubuntu 22.04 from the terminal?"),
        ("list the git tags", "how do I list the git tags on macOS"),
        ("remove stopped containers", "Docker: how to remove stopped containers"),
        ("restart the nginx service", "I was hoping to restart the nginx service"),
        ("stop the web container", "I would appreciate you stopping the web container"),
        ("unmount /mnt/usb", "I am going to need you to unmount /mnt/usb"),
        ("zip the docs folder", "zip the docs folder up"),
        ("back up notes.txt", "back notes.txt up"),
    ],
)
def test_a_frame_changes_nothing(plain, framed):
    assert read(framed)[0] == read(plain).command


def test_a_tail_that_names_a_folder_here_is_that_folder(work):
    assert read("delete the empty files in linux").command.startswith("find . ")
    (work / "linux").mkdir()
    assert read("delete the empty files in linux").command.startswith("find linux ")


def test_this_machines_command_is_not_given_for_another_system():
    assert isinstance(read("show free memory on macOS"), NoAnswer)


@pytest.mark.parametrize(
    "request_",
    [
        "I am not planning to delete notes.txt",
        "I would prefer you never deleting notes.txt",
        "notes.txt should not be deleted",
        "nothing should be deleted",
        "I am hoping to avoid deleting notes.txt",
        "I am hoping to stop deleting notes.txt",
        "I would hate to delete notes.txt",
        "I forgot to delete notes.txt",
        "I deleted notes.txt",
        "I am deleting notes.txt",
        "I tried to delete notes.txt",
        "I was going to delete notes.txt",
        "he is planning to delete notes.txt",
        "notes.txt was deleted",
        "should notes.txt be deleted?",
        "do I need to delete notes.txt?",
        "are you going to delete notes.txt?",
        "which files should be deleted",
        "I am hoping to delete the files I don't need",
        "I am hoping to delete some files",
        "I am hoping to delete it",
        "I am hoping to delete notes.txt tomorrow",
        "I am hoping to delete notes.txt once it is backed up",
    ],
)
def test_a_negation_a_statement_a_question_or_a_vague_target_is_no_order(request_):
    assert isinstance(read(request_), NoAnswer)
