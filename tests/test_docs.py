"""The manual against the product."""

import re
import shlex

import pytest
import typer.main

from orthoner._cli.app import app
from tests.support import ROOT

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCED = re.compile(r"```(\w*)\n(.*?)```", re.DOTALL)


def shown_commands(text):
    """The lines of shell blocks, and inline code."""
    blocks = (body.replace("\\\n", " ") for kind, body in FENCED.findall(text) if kind == "sh")
    inline = re.findall(r"`([^`]+)`", FENCED.sub("", text))
    lines = [line for block in blocks for line in block.splitlines()]
    return [" ".join(each.split()) for each in lines + inline]


def unknown_words(arguments):
    """The subcommands and flags that the program lacks."""
    command = typer.main.get_command(app)
    while hasattr(command, "commands") and arguments and not arguments[0].startswith("-"):
        name, *arguments = arguments
        if name not in command.commands:
            return [name]
        command = command.commands[name]
    known = {"--help", *(flag for each in command.params for flag in each.opts)}
    return [each for each in arguments if each.startswith("--") and each not in known]


def test_a_wrong_command_is_noticed():
    assert unknown_words(["align", "fix"]) == ["fix"]
    assert unknown_words(["tag", "-", "--lang", "en", "--group", "g"]) == ["--group"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_commands_of_a_page_exist(page):
    lines = (line.rpartition("| ")[2] for line in shown_commands(page.read_text()))
    shown = [shlex.split(line, comments=True) for line in lines if line.startswith("orthoner ")]
    assert [word for command in shown for word in unknown_words(command[1:])] == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_of_a_page_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^#)]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"
