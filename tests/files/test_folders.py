import pytest

from multiseg_cli.errors import InputError
from multiseg_cli.files.read.folders import files_by_stem


def test_links_are_followed_but_not_in_circles_and_hidden_files_are_left(tmp_path):
    for name in ("a.v2.png", "x/b.PNG", "x/b.txt", "x/._b.png", ".cache/c.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "x/up").symlink_to("..")
    (tmp_path / "y").symlink_to("x")
    assert list(files_by_stem(tmp_path, {".png"})) == ["a.v2", "x/b", "y/b"]
    assert files_by_stem(tmp_path / "x/b.PNG", {".png"}) == {"b": tmp_path / "x/b.PNG"}
    with pytest.raises(InputError, match="keep one"):
        files_by_stem(tmp_path, {".png", ".txt"})
