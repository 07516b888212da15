"""The manual's links, and the mentions of its pages elsewhere, lead somewhere."""

import re

from tests.support import ROOT

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]
FOLDERS = "agent common coreclr-plugin mono-plugin other-plugins tools tests docs scripts examples"
SOURCE_SUFFIXES = {".c", ".h", ".py", ".sh", ".mk", ".js", ".md", ".roff", ".cs"}


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text())


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links(page):
    """Each link into this tree, as its file and its anchor."""
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        yield (page.parent / path).resolve() if path else page, anchor


def test_links_lead_to_files_and_headings():
    found = [(page, *link) for page in PAGES for link in links(page)]
    broken = [
        (page, target, anchor)
        for page, target, anchor in found
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert found and broken == []


def test_the_readme_lists_every_page():
    listed = {target for target, _ in links(ROOT / "README.md")}
    assert {page.resolve() for page in ROOT.glob("docs/**/*.md")} - listed == set()


def test_pages_that_the_sources_mention_exist():
    mentions = [
        (source, path)
        for folder in FOLDERS.split()
        for source in (ROOT / folder).rglob("*")
        if source.suffix in SOURCE_SUFFIXES and source.is_file()
        for path in re.findall(r"\bdocs/[\w/-]+\.md\b", source.read_text(errors="replace"))
    ]
    assert mentions and [mention for mention in mentions if not (ROOT / mention[1]).exists()] == []
