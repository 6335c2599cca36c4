import re

from command_page import commands_by_job, help_of
from manual import DOCS, generated_pages

PAGES = [*DOCS.parent.glob("*.md"), *DOCS.rglob("*.md"), *DOCS.parent.glob("reports/*/*.md")]
CODE = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", CODE.sub("", page.read_text()), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_generated_parts_are_current(qverify):
    for path, text in generated_pages(qverify).items():
        assert path.read_text() == text, "run ./dev docs"


def test_every_link_leads_somewhere():
    links = [
        (page, page.parent / name if name else page, anchor)
        for page in PAGES
        for name, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text())
    ]
    assert len(links) > 200
    for page, target, anchor in links:
        assert target.exists(), f"{page} links to {target}"
        assert not anchor or anchor in anchors_of(target), f"{page} links to {target}#{anchor}"


def test_the_readme_leads_to_every_page():
    readme = (DOCS.parent / "README.md").read_text()
    for page in DOCS.rglob("*.md"):
        assert f"({page.relative_to(DOCS.parent)})" in readme


def test_every_command_that_is_shown_exists_with_its_options(qverify):
    flags = {
        command: [*" ".join(dict(help_of(qverify, command)[2])).split(), "--help"]
        for commands in commands_by_job(qverify).values()
        for command in commands
    }
    scripts = [
        code for page in PAGES for kind, code in CODE.findall(page.read_text()) if kind == "sh"
    ]
    shown = re.findall(r"^[./]*qverify (?!campaign)(\w+)([^#&\n]*)", "".join(scripts), re.M)
    assert len(shown) > 100
    for command, rest in shown:
        assert set(re.findall(r" (--[\w-]+)", rest)) <= set(flags[command]), command + rest
