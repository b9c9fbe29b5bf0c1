"""The columns of the results and the exported tables, from the codebook's own entries."""

from collections.abc import Iterable, Iterator

from relgaze.data.codebook import Entry
from relgaze.data.features import VISIT_FEATURES
from relgaze.workflows.exporting.tables.columns import CONTEXT, OF_SOME_TASKS, TABLES
from scripts.reference.markup import code, prose, table


def paragraphs() -> Iterator[str]:
    yield "# Columns"
    yield (
        "These are the columns that `relgaze export tables` writes. The tables of the same names "
        "in `results/` and in `relgaze.Study` have all but those that "
        "[the export adds](../guides/sharing.md#tables-for-statistics). "
        "[Output](output.md) has the other tables, and "
        "[Reading measures](../methods/measures.md) defines runs, passes and regressions."
    )
    yield "## In every table"
    yield "Every exported table but `participants` begins with these."
    yield _described(CONTEXT)
    for name, entries in TABLES.items():
        yield f"## `{name}`"
        elsewhere = () if name == "participants" else CONTEXT
        if name == "regions":
            yield "A region has the measures of [a word](#words), and these columns."
            elsewhere = TABLES["words"]
        own = (*entries, *OF_SOME_TASKS.get(name, ()))
        yield _described(each for each in own if each not in elsewhere)
    yield "## `visits`"
    yield (
        "`results/visits.csv` has the [features of the PASCAL challenge]"
        "(../methods/features.md#visits). A value that is of the whole word repeats on every "
        "visit to it, and so looks ahead in time."
    )
    yield table(
        ["Column", "In PASCAL", "Meaning", "Of the"],
        (
            [code(name), code(theirs), prose(meaning), "word" if per_word else "visit"]
            for name, theirs, meaning, per_word in VISIT_FEATURES
        ),
    )


def _described(entries: Iterable[Entry]) -> str:
    return table(
        ["Column", "Unit or type", "Meaning", "Empty if"],
        ([code(x.name), x.unit or x.type, prose(x.meaning), prose(x.empty or "")] for x in entries),
    )
