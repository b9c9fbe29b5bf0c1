"""Spoil a valid file while keeping enough of its structure to get past the first checks."""

import gzip
import io
import json
import re
import zipfile

import yaml

from relgaze.data.store.journal import frames

NUMBERS = [
    *(0, 1, -1, 2, 0.5, 255, 4097, 70_000, 999_999, 10**8, 10**9 - 1, 2**31, 10**12, 10**15 - 1),
    *(10**18, -(10**18), 2**63, 10**30, 1e39, 1e160, 1.7e308, -1.7e308, 1e-9, 1e-200, 5e-324),
]
WORDS = [
    *("", " ", ".", "NA", "n/a", "nan", "inf", "1e999", "true", "x", "LEFT", "R", "²", "٣", "ß"),
    *('"', "'", "(", "[1,", "{", "{0}", "{a.b}", "%s", "\\", "*", "..", "\0", "\r", "\t", ",", ";"),
    *("a\nb", "\u2028", "9" * 5000, "a" * 300),
]
_VALUES = [*WORDS, None, True, [], {}, [[]], [None], {"": 0}, [1, 2], ["a", "a"], "\ud800"]
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_TOKEN = re.compile(r"[^\s,;:=<>\"()]+")
# Long enough that a pattern which backtracks takes seconds.
_RUN = 30_000


def mutated(name, data, random):
    """The bytes of the file called `name`, with one fault more."""
    if random.random() < 0.06:
        return _bytes(data, random)
    try:
        if name.endswith(".gz"):
            return gzip.compress(mutated(name[:-3], gzip.decompress(data), random), 1, mtime=0)
        if name.endswith(".xlsx"):
            return _archive(data, random)
        if name.endswith(".journal"):
            return _journal(data, random)
        if name.endswith(".json") and random.random() < 0.95:
            return json.dumps(_tree(json.loads(data), random)).encode()
        if name.endswith(".yaml") and random.random() < 0.8:
            return yaml.dump(_tree(yaml.load(data, yaml.CSafeLoader), random)).encode()
        return _text(data.decode(), random).encode()
    except Exception:  # An earlier mutation has left no structure to follow.
        return _bytes(data, random)


def _bytes(data, random):
    at = random.randrange(len(data) + 1)
    head, tail = data[:at], data[at:]
    return random.choice(
        [head, tail, head + random.randbytes(1) + tail[1:], head + bytes(64) + tail, data + data]
    )


def _text(text, random):
    return random.choices([_number, _token, _column, _lines, _run], [6, 4, 4, 3, 1])[0](
        text, random
    )


def _replace_one(pattern, text, new, random):
    # Headers and messages are few beside the samples, so each form of line gets an equal chance.
    lines = text.split("\n")
    forms = {}
    for at, line in enumerate(lines):
        if pattern.search(line):
            forms.setdefault(_NUMBER.sub("", line), []).append(at)
    at = random.choice(random.choice(list(forms.values())))
    hit = random.choice(list(pattern.finditer(lines[at])))
    lines[at] = lines[at][: hit.start()] + new(hit[0]) + lines[at][hit.end() :]
    return "\n".join(lines)


def _number(text, random):
    return _replace_one(_NUMBER, text, lambda _: str(random.choice(NUMBERS)), random)


def _token(text, random):
    new = random.choice(random.choice([WORDS, _TOKEN.findall(text)]))
    return _replace_one(_TOKEN, text, lambda _: new, random)


def _run(text, random):
    run = random.choice([" ", "1", "1 ", "1,", "(", '"', "a", "\t"]) * _RUN
    return _replace_one(_TOKEN, text, lambda old: f"{old}{run}x", random)


def _column(text, random):
    """Scale, shift or replace one column, in all rows or from some row on."""
    separator = max("\t,;", key=text.count)
    rows = [line.split(separator) for line in text.split("\n")]
    at, number = random.randrange(len(random.choice(rows))), random.choice(NUMBERS)
    word = random.choice(WORDS[:8])
    change = random.choice([lambda x: x * number, lambda x: x + number, lambda _: number, None])
    for cells in rows[random.choice([1, random.randrange(len(rows))]) :]:
        if at < len(cells) and not change:
            cells[at] = word
        elif at < len(cells) and _NUMBER.fullmatch(cells[at].strip()):
            cells[at] = f"{change(float(cells[at])):.17g}"
    return "\n".join(map(separator.join, rows))


def _lines(text, random):
    lines = text.split("\n")
    first = random.randrange(len(lines))
    stop = first + random.choice([1, 1, 3, len(lines)])
    before, chosen, after = lines[:first], lines[first:stop], lines[stop:]
    orders = [(before, after), (before, chosen * 2, after), (before, after, chosen)]
    orders += [(before, chosen[::-1], after), (lines[:1], chosen[:1], [""])]
    return "\n".join(line for part in random.choice(orders) for line in part)


def _tree(value, random):
    if isinstance(value, dict | list) and value and random.random() < 0.93:
        keys = list(value) if isinstance(value, dict) else range(len(value))
        key = random.choices(keys, [len(str(value[key])) ** 0.5 + 1 for key in keys])[0]
        if random.random() < 0.05:
            del value[key]
        else:
            value[key] = _tree(value[key], random)
        return value
    if isinstance(value, list) and random.random() < 0.6:
        return random.choice([value * 2, value[:1], value[::-1], [value]])
    is_number = value is None or isinstance(value, int | float)
    return random.choice(NUMBERS if is_number and random.random() < 0.8 else _VALUES)


def _archive(data, random):
    packed = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(packed, "w") as new:
        names = old.namelist()
        chosen = random.choices(names, [1 + 20 * ("sheets/" in name) for name in names])[0]
        for name in names:
            member = old.read(name)
            if name == chosen:
                member = random.choice([_number, _token])(member.decode(), random).encode()
            new.writestr(zipfile.ZipInfo(name), member)
    return packed.getvalue()


def _journal(data, random):
    """The checksums are made good again, or they would stop every mutation."""
    found, _ = frames.unpack_frames(data)
    at = random.randrange(len(found))
    kind, payload = found[at]
    changed = frames.Frame(kind, mutated(".json", payload, random))
    renamed = frames.Frame(random.randrange(10), payload)
    found[at : at + 1] = random.choice([[], [found[at]] * 2, [renamed], [changed], [changed]])
    return b"".join(map(frames._packed, found))
