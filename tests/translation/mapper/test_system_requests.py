"""Requests about the machine that must not get the command of a neighbouring operation."""

import pytest

import ai_cli


@pytest.mark.parametrize(
    ("order", "choice"),
    [
        ("mount a drive", "mount <"),
        ("load kernel module", "modprobe <"),
        ("suspend process", "kill -STOP <"),
    ],
)
def test_an_order_gets_its_choice_and_no_listing_for_an_answer(order, choice, tmp_path):
    result = ai_cli.translate(order, tmp_path)
    assert isinstance(result, ai_cli.NoAnswer)
    assert any(choice in option.command for option in result.options)


@pytest.mark.parametrize(
    ("order", "program"),
    [
        ("format sdb1 as ext4", "mkfs"),
        ("how do I format a USB stick", "mkfs"),
        ("burn debian.iso to /dev/sdb", "dd"),
        ("clone /dev/sda to /dev/sdb", "dd"),
    ],
)
def test_erasing_a_disk_gets_the_name_of_its_program_and_no_choice(order, program, tmp_path):
    result = ai_cli.translate(order, tmp_path)
    assert f"run {program} yourself" in result.reason
    assert not result.options


def test_a_verb_after_user_is_not_its_name(tmp_path):
    result = ai_cli.translate("list every group that a user belongs to", tmp_path)
    assert result.options[0].command == "groups <user>"
