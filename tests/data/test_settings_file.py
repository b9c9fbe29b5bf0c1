from typing import Literal

import pytest
import yaml
from pydantic import PositiveFloat

from relgaze.data.screen import Screen
from relgaze.data.settings import Settings
from relgaze.data.settings_file import read_settings
from relgaze.errors import InputError


class Example(Settings):
    screen: Screen = Screen()
    name: str | None = None
    method: Literal["ivt", "none"] = "ivt"
    limit_ms: PositiveFloat = 80
    merge: bool = True
    codes: dict[str, tuple[str, ...]] = {}  # noqa: RUF012


def read(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "config.yaml"
    path.write_bytes(text.encode(encoding))
    return read_settings(path, Example)


@pytest.mark.parametrize(
    "text", ["", "\n", "# nothing\n", "---\n", "screen:\n  # distance_cm: 6\n"]
)
def test_an_empty_file_or_section_gives_the_defaults(tmp_path, text):
    assert read(tmp_path, text) == Example()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_settings_are_read_as_people_type_them(tmp_path, encoding):
    text = (
        "Screen:\r\n  Size-px: [1024, 768]\r\n  distance cm: 67,5\r\nname: Zoë\r\n"
        "METHOD: None\r\nlimit_ms: 1e2\r\nmerge: No\r\n"
    )
    screen = Screen(size_px=(1024, 768), distance_cm=67.5)
    expected = Example(screen=screen, name="Zoë", method="none", limit_ms=100, merge=False)
    assert read(tmp_path, text, encoding) == expected


def test_text_stays_text(tmp_path):
    settings = read(tmp_path, "name: 007\ncodes: {Left Eye: [no, 1.50, 12:30]}")
    assert (settings.name, settings.codes) == ("007", {"Left Eye": ("no", "1.50", "12:30")})


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        ("screen:\n\tdistance_cm:\t6\t# cm", "screen: {distance_cm: 6}"),
        ("screen\xa0:\n\xa0\xa0distance_cm:\xa06", "screen: {distance_cm: 6}"),
        ("screen:\n  size_cm: [53,1; 29,9]", "screen: {size_cm: [53.1, 29.9]}"),
        ("screen:\n  size_cm: [53,1, 30]", "screen: {size_cm: [53.1, 30]}"),
        ("screen:\n  size_px: 1920x1080", "screen: {size_px: [1920,1080]}"),
        ("screen:\n  distance_cm: None", ""),
        ("merge: FALSCH", "merge: false"),
        ("name: Zoe\u0308", "name: Zoë"),
        (r'name: "stimuli\titles.csv"', r"name: 'stimuli\titles.csv'"),
        (r'name: "\\lab\Users\new.xlsx"', r"name: '\\lab\Users\new.xlsx'"),
        (r'name: "a\\gr\xF6\xDFe.csv"', r"name: 'a\größe.csv'"),
        ("codes: {a: [!V DRAW_LIST, null, NA]}", "codes: {a: ['!V DRAW_LIST', 'null', 'NA']}"),
    ],
)
def test_what_yaml_would_refuse_or_misread_is_taken_as_meant(tmp_path, typed, plain):
    assert read(tmp_path, typed) == Example.model_validate(yaml.safe_load(plain) or {})


ALIAS_BOMB = "codes:\n  a0: &a0 [x, x, x, x, x, x, x, x]\n" + "".join(
    f"  a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 8)}]\n" for n in range(1, 12)
)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name: a\nscreen:\n  distanse_cm: 6", r"line 3 .*Did you mean 'distance_cm'"),
        ("merge: yes\nMerge: no", r"line 2 \(merge\): this is set twice"),
        ("\nlimit_ms: -4", r"line 2 \(limit_ms\): input should be greater than 0"),
        ("limit_ms: 1,000", r"line 1 \(limit_ms\).*number, not '1,000'"),
        ("limit_ms: nan", "finite"),
        ("method: idt", r"no choice 'idt'. Did you mean 'ivt'\? Choose from: ivt, none"),
        ("distanse_cm: 6", r"line 1 .*'distance_cm', which belongs under screen"),
        ("screen:\n  merge: no", r"line 2 .*'merge', which belongs at the margin"),
        ("limit_ms: 1.200", r"line 1 \(limit_ms\).*thousands separator. Write 1200 or 1.2"),
        ("merge: #yes", "needs a value, in quotes if it starts with #"),
        ("screen:\n  size_px: [1024]", r"line 2 \(screen.size_px\)"),
        ("screen: big", r"\(screen\): this must be a section"),
        ("- a list", "must be a section"),
        ("screen:\n  size_px: [8, 6]\n\tdistance_cm: 6", "line 3 is not YAML.*not tabs"),
        ("[a]: b", "plain text"),
        (ALIAS_BOMB, "aliases are expanded"),
        ("codes: &loop {a: *loop}", "aliases are expanded"),
        ("codes: " + "[" * 1000, "nested"),
    ],
    ids=lambda text: text[:20],
)
def test_a_mistake_is_named_with_its_line(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)
