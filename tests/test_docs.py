import re
import shlex

import pytest

from tests.support.reference import DOCS, PAGES, commands

ROOT = DOCS.parent
MANUAL = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(DOCS.glob("*.md"))]


@pytest.mark.parametrize("name", PAGES)
def test_the_reference_is_current(name):
    assert (DOCS / name).read_text(encoding="utf-8") == PAGES[name](), "run `make docs`"


def test_the_reference_has_every_flag_in_the_help(cli, monkeypatch):
    monkeypatch.setattr("typer.rich_utils.MAX_WIDTH", 400)
    sections = dict(s.split("\n", 1) for s in (DOCS / "commands.md").read_text(encoding="utf-8").split("\n## ")[1:])
    for name, _ in commands():
        shown = cli(*name.split()[1:], "--help")
        flags = set(re.findall(r"--[a-z][a-z0-9-]+", re.sub(r"\x1b\[[\d;]*m", "", shown.out)))
        assert "--help" in flags
        assert flags - {"--help"} == set(re.findall(r"--[a-z][a-z0-9-]+", sections[name])), name


@pytest.mark.parametrize("page", MANUAL, ids=lambda page: page.name)
def test_a_pages_links_and_commands_exist(page):
    text = page.read_text(encoding="utf-8")
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", text)
    assert [target for target in targets if not (page.parent / target).exists()] == []

    flags = {name: {o for p in command.params for o in (*p.opts, *p.secondary_opts)} for name, command in commands()}
    for line in re.findall(r"^ *(consultflow [a-z].*)", "".join(re.findall(r"```sh(.*?)```", text, re.S)), re.M):
        words = shlex.split(line.rstrip("\\"), comments=True)
        name = next((n for n in (" ".join(words[:3]), " ".join(words[:2])) if n in flags), None)
        assert name, line
        assert {word for word in words if word.startswith("--")} <= flags[name], line
