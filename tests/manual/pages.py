"""The manual's pages, as their links, anchors and blocks of code."""

import re
import shlex
from functools import cache
from typing import NamedTuple

from markdown_it import MarkdownIt

from tests.conftest import ROOT

PAGES = ["README.md", *sorted(p.relative_to(ROOT).as_posix() for p in ROOT.glob("docs/**/*.md"))]
_NOT_RUN = re.compile(r"<!-- not run: \S.* -->")


class Block(NamedTuple):
    language: str
    text: str
    line: int
    is_run: bool

    @property
    def saved_as(self):
        """The file that a block of settings names in its first line, if any."""
        named = re.match(r"# (\S+\.yaml)\n", self.text)
        return named and named[1]

    def commands(self):
        """The words of each line, up to any comment, pipe or redirection."""
        for line in self.text.replace("\\\n", " ").splitlines():
            if line := re.split(r"(?:^|\s)(?:#|\||>|&&)", line)[0].strip():
                yield shlex.split(line)


@cache
def _tokens(path):
    return MarkdownIt().enable("table").parse(path.read_text(encoding="utf-8"))


def _inline(path, *kinds):
    return [each for token in _tokens(path) for each in token.children or () if each.type in kinds]


def links(path):
    return [
        each.attrGet("href") or each.attrGet("src") for each in _inline(path, "link_open", "image")
    ]


def code_spans(path):
    return [each.content for each in _inline(path, "code_inline")]


def anchors(path):
    """As GitHub makes them from the headings, but without the numbers of repeated ones."""
    tokens = _tokens(path)
    headings = [tokens[at + 1] for at, each in enumerate(tokens) if each.type == "heading_open"]
    texts = ("".join(part.content for part in heading.children) for heading in headings)
    return {re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-") for text in texts}


def blocks(path):
    tokens = _tokens(path)
    return [
        Block(each.info, each.content, each.map[0] + 1, not _NOT_RUN.search(tokens[at - 1].content))
        for at, each in enumerate(tokens)
        if each.type in ("fence", "code_block")
    ]
