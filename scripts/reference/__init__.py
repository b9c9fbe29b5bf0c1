"""The pages of docs/reference/ that are made from the code, each by the module of its name."""

from scripts.reference import columns, commands, limits, python, settings

NOTE = "<!-- Made from the code by `make reference`. Change the code, and not this page. -->"


def pages() -> dict[str, str]:
    """Return each page's text, by its path in the repository."""
    return {
        f"docs/reference/{module.__name__.rpartition('.')[2]}.md": "\n\n".join(
            filter(None, [*module.paragraphs(), NOTE])
        )
        + "\n"
        for module in (columns, commands, limits, python, settings)
    }
