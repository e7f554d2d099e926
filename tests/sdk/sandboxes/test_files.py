import gzip
import io
import os
import sys
import tracemalloc
from pathlib import Path

import pytest

import mantlet
from mantlet.sandboxes.local_files import is_plain_on_windows

MIB = 1 << 20


class Endless:
    def read(self, count):
        return bytes(count)


@pytest.mark.parametrize("path", ["a.bin", "in a/folder/é ?#%2e+.txt"])
@pytest.mark.parametrize("content", [b"", b"\0\xff\r\n"])
def test_a_file_comes_back_as_it_went(box, path, content):
    box.upload(path, content)
    assert box.execute(f"open({path!r}, 'rb').read()").text == repr(content)
    assert box.download(path) == content
    box.delete_file(path)
    with pytest.raises(mantlet.NotFoundError):
        box.download(path)


def test_a_large_file_is_streamed_both_ways_with_progress(box, tmp_path):
    content = os.urandom(MIB) * 24
    (tmp_path / "in").write_bytes(content)
    up, down = [], []
    tracemalloc.start()
    try:
        box.upload("data", tmp_path / "in", progress=lambda *counts: up.append(counts))
        box.download("data", tmp_path / "out", progress=lambda *counts: down.append(counts))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert (tmp_path / "out").read_bytes() == content
    assert peak < 8 * MIB
    for counts in (up, down):
        assert len(counts) > 10
        assert counts == sorted(counts)
        assert counts[-1] == (len(content), len(content))


def test_only_a_large_transfer_shows_a_line_and_only_on_a_terminal(box, capsys, monkeypatch):
    box.upload("large", bytes(17 * MIB))
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    box.upload("small", b"x")
    box.download("large", progress=False)
    assert capsys.readouterr().err == ""
    box.download("large")
    assert capsys.readouterr().err.endswith("\rDownloading 'large': 18 of 18 MB (100%)\n")


def test_open_files_are_read_from_where_they_are(box):
    packed = gzip.GzipFile(fileobj=io.BytesIO(gzip.compress(b"header,rest")))
    packed.read(7)
    box.upload("rest", packed)
    reader, writer = os.pipe()
    os.write(writer, b"piped")
    os.close(writer)
    with open(reader, "rb") as pipe:
        box.upload("piped", pipe)
    both = io.BytesIO()
    box.download("rest", both)
    box.download("piped", both)
    assert both.getvalue() == b"restpiped"


def test_an_upload_stops_when_the_disk_is_full(served):
    with served.Sandbox.create(limits={"disk_bytes": 4 * MIB}) as box:
        with pytest.raises(mantlet.ServerError) as raised:
            box.upload("endless", Endless())
        assert raised.value.code == "sandbox.disk_full"
        box.upload("small", b"fits")


def test_mistakes_name_their_cause(box):
    with pytest.raises(TypeError, match=r"pathlib\.Path"):
        box.upload("a.csv", "a.csv")
    with pytest.raises(FileNotFoundError):
        box.upload("a.csv", Path("/no/such/file"))
    for path in ("../a", "a/../../b", "/etc/passwd", ""):
        with pytest.raises(ValueError, match="working folder"):
            box.upload(path, b"")


def test_a_download_that_fails_leaves_the_old_file(box, tmp_path):
    def give_up(done, total):
        raise KeyboardInterrupt

    (tmp_path / "kept").write_text("old")
    box.upload("data", bytes(4 * MIB))
    with pytest.raises(KeyboardInterrupt):
        box.download("data", tmp_path / "kept", progress=give_up)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("kept", "old")]


def test_files_are_saved_under_the_folder(box, tmp_path):
    out = box.execute("import os; os.mkdir('a'); open('a/b.txt', 'w').write('b')")
    assert out.save_files(tmp_path / "new") == [tmp_path / "new/a/b.txt"]
    box.download("a/b.txt", tmp_path)
    assert (tmp_path / "new/a/b.txt").read_text() == (tmp_path / "b.txt").read_text() == "b"


@pytest.mark.parametrize("path", ["../marker", "a/../../marker", "{outside}/marker", "link/marker"])
def test_no_name_leads_out_of_the_folder(box, tmp_path, path):
    folder = tmp_path / "folder"
    folder.mkdir()
    (folder / "link").symlink_to(tmp_path)
    out = box.execute("")
    out.files = {"harmless": b"", path.format(outside=tmp_path): b"escaped"}
    with pytest.raises(mantlet.MantletError, match="would not be inside"):
        out.save_files(folder)
    assert (os.listdir(tmp_path), os.listdir(folder)) == (["folder"], ["link"])


def test_a_link_with_the_files_name_is_replaced_and_not_followed(box, tmp_path):
    (tmp_path / "marker").write_text("untouched")
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder/a").symlink_to(tmp_path / "marker")
    box.execute("open('a', 'w').write('new')").save_files(tmp_path / "folder")
    assert (tmp_path / "marker").read_text() == "untouched"
    assert (tmp_path / "folder/a").read_text() == "new"


def test_names_that_mean_more_on_windows():
    assert all(map(is_plain_on_windows, ["chart.png", "console.log", "company", ".env"]))
    assert not any(map(is_plain_on_windows, ["..\\a", "C:a", "a:b", "nul", "COM1.txt", ".. "]))
