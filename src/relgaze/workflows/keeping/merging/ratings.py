"""Another study's ratings from the form and from imported tables."""

from collections.abc import Collection, Iterator, Mapping

from relgaze.data.store import Store
from relgaze.data.store.copying import Copier, Row, form_rows, imported_tables
from relgaze.data.store.digests import digest_of


class Ratings:
    """What both studies hold of ratings. A rater is known by their token, a table by its digest.

    Args:
        gone: their people who were removed here, and are not to come back.

    Attributes:
        arriving, same, taken: as for `names_here`.
    """

    def __init__(self, theirs: Store, ours: Store, gone: Collection[str]) -> None:
        self._raters = [each for each in form_rows(theirs) if each[0]["name"] not in gone]
        tokens = {rater.token: rater.name for rater in ours.form.raters()}
        self.same = [
            (x["name"], tokens[x["token"]]) for x, _ in self._raters if x["token"] in tokens
        ]
        self.arriving = {x["name"] for x, _ in self._raters if x["token"] not in tokens}
        self.taken = set(tokens.values())

        given, held = imported_tables(theirs), imported_tables(ours)
        by_digest = {table["digest"]: rows for table, rows in held}
        # Two labs may well both have a ratings.csv.
        births = [
            (x.created_at, x.id, x.parts[0].tables)
            for x in theirs.sessions(superseded=True)
            if x.parts
        ]
        first = min(births, key=lambda birth: birth[1]) if births else None
        self._tables = []
        for table, every in given:
            rows = [row for row in every if row["user"] not in gone]
            if (own := by_digest.get(table["digest"])) is not None:
                self.same += _same_users(rows, own)
                continue
            tag = digest_of(first or table["digest"])[:6]
            self._tables.append(({**table, "name": f"{table['name']} ({tag})"}, rows))
            self.arriving |= {row["user"] for row in rows}
        replaced = {table["name"] for table, _ in self._tables}
        kept = (rows for table, rows in held if table["name"] not in replaced)
        self.taken |= {row["user"] for rows in kept for row in rows}

    def add(self, copier: Copier, names: Mapping[str, str]) -> int:
        """Store what is new under this study's `names`, and return the number of ratings."""
        count = sum(
            copier.add_rater({**rater, "name": names.get(rater["name"])}, screens)
            for rater, screens in self._raters
        )
        for table, rows in self._tables:
            copier.add_ratings(table, [{**row, "user": names[row["user"]]} for row in rows])
            count += len(rows)
        return count


def _same_users(theirs: list[Row], ours: list[Row]) -> Iterator[tuple[str, str]]:
    def rated(rows: list[Row]) -> list[tuple[str, float]]:
        return [(row["item"], row["rating"]) for row in rows]

    if rated(theirs) == rated(ours):
        yield from {(x["user"], y["user"]) for x, y in zip(theirs, ours, strict=True)}
