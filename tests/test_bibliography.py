"""Every work that is cited is in the bibliography, and every work in it is cited."""

import re

from studio import ROOT

BIBLIOGRAPHY = ROOT / "docs" / "bibliography.md"
FOLDERS = ("engine", "operators", "properties", "ui_panels", "scripts", "tests", "docs")
# The end of a citation: a surname or "et al.", then a year.
# Capitals alone, as in CIE, are no surname, and a picture's width is no year.
CITATION_END = re.compile(r"(?:\b[A-Z][a-zà-ž]+|et al\.) (?:19|20)\d\d\b(?! [x×] )")


def listed():
    return tuple(re.findall(r"^\| ([^|]+ \d{4}) \|", BIBLIOGRAPHY.read_text("utf-8"), re.MULTILINE))


def texts():
    """Each file as one line without brackets, since a citation may wrap or bracket its year."""
    for folder in FOLDERS:
        for path in (ROOT / folder).rglob("[!.]*.*"):
            if path.suffix in (".py", ".md") and path != BIBLIOGRAPHY:
                yield path.name, re.sub(r"[\s#()]+", " ", path.read_text("utf-8"))


def test_every_citation_is_listed():
    works = listed()
    missing = [
        f"{name}: {citation[0]}"
        for name, text in texts()
        for citation in CITATION_END.finditer(text)
        if not text.endswith(works, 0, citation.end())
    ]
    assert missing == []


def test_every_work_is_listed_once_and_cited():
    works, everything = listed(), " ".join(text for _, text in texts())
    assert len(set(works)) == len(works) > 0
    assert [work for work in works if work not in everything] == []
