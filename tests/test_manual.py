"""The manual is true: its examples run, its reference is complete, and its links lead somewhere."""

import os
import re
import subprocess
import sys
import sysconfig
from pathlib import Path

import click
import pytest

import capacity
from capacity_cli.main import capacity as program

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("data/*.md")]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
OPTION = re.compile(r"(?<![\w-])--\w[\w-]*")


def read(page):
    return (ROOT / page).read_text(encoding="utf-8")


def commands_under(group, *path):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        yield " ".join([*path, name]), command
        if isinstance(command, click.Group):
            yield from commands_under(command, *path, name)


COMMANDS = dict(commands_under(program))


def options_of(command):
    names = (name for each in command.params for name in each.opts + each.secondary_opts)
    return set(filter(OPTION.fullmatch, names))


def run(command, folder, **variables):
    """Runs a shell line or an argument list, with this Python's `capacity` first on the path."""
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    done = subprocess.run(
        command,
        shell=isinstance(command, str),
        cwd=folder,
        env=os.environ | {"PATH": path} | variables,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, f"{command}\n{done.stderr}"
    return done


def follow(page, folder):
    """Runs a page's `capacity` lines, then its Python as one script. Returns what they printed."""
    blocks = BLOCK.findall(read(page))
    shell = "".join(code for kind, code in blocks if kind == "sh").replace("\\\n", " ")
    steps = re.findall(r"^capacity .*", shell, re.MULTILINE)
    if script := "".join(code for kind, code in blocks if kind == "python"):
        steps.append([sys.executable, "-c", script])
    assert steps, f"{page} has no examples"
    return "".join(run(step, folder).stdout for step in steps)


@pytest.mark.slow
def test_the_api_examples_run(tmp_path):
    assert follow("docs/python.md", tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("page", ["README.md", "docs/tutorial.md"])
def test_a_page_prints_what_it_shows(page, tmp_path):
    printed = follow(page, tmp_path)
    shown = [code for kind, code in BLOCK.findall(read(page)) if kind == "text"]
    assert shown
    assert [output for output in shown if output not in printed] == []


@pytest.mark.parametrize(("name", "command"), [("", program), *COMMANDS.items()])
def test_every_help_has_an_example(name, command):
    text = command.get_help(click.Context(command))
    assert re.search(rf"Examples?:\n +capacity {name}", text)


@pytest.mark.parametrize("name", [name for name in COMMANDS if name != "theory"])
def test_the_reference_has_every_command_and_option(name):
    sections = read("docs/commands.md").split("\n## ")
    (section,) = (text for text in sections if f"`{name}`" in text.partition("\n")[0])
    assert f"capacity {name}" in section
    assert options_of(COMMANDS[name]) <= set(OPTION.findall(section))


def test_the_reference_has_no_other_options():
    real = {"--help"}.union(*map(options_of, [program, *COMMANDS.values()]))
    assert set(OPTION.findall(read("docs/commands.md"))) == real


def test_the_api_page_has_every_public_name():
    named = set(re.findall(r"`(\w+)", read("docs/python.md")))
    assert set(capacity.__all__) <= named


def test_the_readme_lists_every_page():
    table = read("README.md").partition("## Documentation")[2]
    listed = {ROOT / link for link in re.findall(r"\]\((\S+\.md)\)", table)}
    assert listed == set(PAGES) - {ROOT / "README.md"}


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", read(page)), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_relative_links_resolve():
    links = [
        (page, link)
        for page in PAGES
        for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", BLOCK.sub("", read(page)))
    ]
    assert links
    broken = []
    for page, link in links:
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{page.relative_to(ROOT)}: {link}")
    assert not broken, "\n".join(broken)


def test_help_imports_nothing_heavy(tmp_path):
    # The campaigns' tests hold `enumerate` to the same.
    log = run("capacity --help", tmp_path, PYTHONPROFILEIMPORTTIME="1").stderr
    imported = {line.split()[-1].split(".")[0] for line in log.splitlines()}
    assert "click" in imported
    assert not imported & {"pandas", "scipy", "matplotlib"}
