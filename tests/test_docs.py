"""The manual's examples, run page by page in the order that a reader meets them."""

import re
import shlex
from pathlib import Path

import pytest

from dasuite import NetworkMethod
from dasuite.declarations import declared
from dasuite.methods.registry import BUILT_IN, find_method
from support import ROOT, invoke, write

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
NEED_REAL_DATA = {"README.md", "commands.md"}


def examples(page):
    blocks = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)
    return [(language, code) for language, code in blocks if language in ("sh", "python", "yaml")]


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_the_examples_run(page, request):
    if page.name in NEED_REAL_DATA:
        request.getfixturevalue("surf")
    if page.name == "networks.md":
        pytest.importorskip("torch", reason="the extra `networks` is not installed")
    Path("configs").symlink_to(ROOT / "configs")
    for language, code in examples(page):
        if file := re.match(r"# (\S+\.(py|yaml))\n", code):
            write(file[1], code)
        elif language == "python":
            exec(code, {})
        else:
            assert language == "sh"
            for line in code.splitlines():
                command, _, output = line.partition(" > ")
                program, *arguments = shlex.split(command)
                printed = invoke(*arguments).stdout
                assert program == "dasuite" and printed
                write(output or "output.txt", printed)


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    text = page.read_text(encoding="utf-8")
    for file, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / file if file else page
        assert target.exists()
        if heading:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert heading in [
                re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings
            ]


def test_the_pages_that_the_code_names_exist():
    for file in [*ROOT.glob("dasuite/**/*.py"), *ROOT.glob("scripts/**/*.py")]:
        for page in re.findall(r"docs/[\w-]+\.md", file.read_text(encoding="utf-8")):
            assert (ROOT / page).exists(), file


@pytest.mark.parametrize("name", BUILT_IN)
def test_each_methods_parameters_are_documented(name):
    text = "\n".join(
        (ROOT / "docs" / page).read_text("utf-8")
        for page in ("methods.md", "loop.md", "networks.md")
    )
    sections = re.split(r"^(?=###? `|# `)", text, flags=re.M)
    names = [name, "mlp"] if issubclass(find_method(name), NetworkMethod) else [name]
    own, *inherited = (
        "".join(part for part in sections if f"`{each}`" in part.partition("\n")[0])
        for each in names
    )
    assert own
    for parameter in declared(find_method(name)):
        documented = any(f"`{parameter.name}" in section for section in (own, *inherited))
        assert documented or parameter.name in ("classifier", "c")
