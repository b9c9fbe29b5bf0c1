import numpy as np
import pytest
from PIL import Image

from relgaze.data.store import PartFiles
from relgaze.data.store.screens import read_screen, screen_path, write_screen
from relgaze.errors import InputError

NOISE = Image.fromarray(np.random.default_rng(0).integers(0, 256, (7, 13, 4), np.uint8))


@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA", "P"])
def test_pillow_reads_back_every_pixel(tmp_path, mode):
    files, image = PartFiles(tmp_path), NOISE.convert(mode)
    stored = read_screen(files, write_screen(files, image))
    assert np.array_equal(stored.convert("RGBA"), image.convert("RGBA"))


def test_a_screen_is_stored_once_and_another_shape_is_another_screen(tmp_path):
    files = PartFiles(tmp_path)
    path = screen_path(files, write_screen(files, Image.new("RGB", (4, 6))))
    first = path.stat()
    assert write_screen(files, Image.new("RGB", (4, 6))) == path.stem
    assert (path.stat().st_ino, path.stat().st_mtime_ns) == (first.st_ino, first.st_mtime_ns)
    assert write_screen(files, Image.new("RGB", (6, 4))) != path.stem


def test_a_damaged_screen_is_refused_and_mended_when_it_is_shown_again(tmp_path):
    files = PartFiles(tmp_path)
    path = screen_path(files, digest := write_screen(files, NOISE))
    sound = path.read_bytes()
    for damaged in (b"", sound[:100], sound[:-14], sound[:90] + b"?" + sound[91:]):
        path.write_bytes(damaged)
        with pytest.raises(InputError, match="damaged"):
            read_screen(files, digest)
        write_screen(files, NOISE)
        assert path.read_bytes() == sound


def test_text_that_is_no_digest_names_no_file(tmp_path):
    with pytest.raises(InputError, match="names no stored screen"):
        screen_path(PartFiles(tmp_path), "../picture")
