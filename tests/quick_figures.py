"""Fixtures for tests that write pages, most of whose time is matplotlib's."""

import pytest

from relgaze.report import figures


@pytest.fixture
def quick_fonts(monkeypatch):
    """The figures' PDFs get Type 3 fonts, since embedding TrueType takes as long as drawing."""
    monkeypatch.setitem(figures._FONTS, "pdf.fonttype", 3)


@pytest.fixture
def unrendered(monkeypatch):
    """Figures are built, but come out blank. It is for those that another test renders."""
    monkeypatch.setattr(figures, "_fix_layout", lambda figure: None)
    monkeypatch.setattr(figures, "figure_file", lambda figure, kind: b"<svg></svg>")
