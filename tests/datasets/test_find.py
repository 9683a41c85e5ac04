import pytest
from PIL import Image

from featcomb_app.datasets.find import find_images
from featcomb_app.datasets.reading import read_dataset
from featcomb_app.errors import FeatcombError


def make(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", (2, 2)).save(root / name, "PNG")


def found(root, **options):
    return [path.relative_to(root).as_posix() for path in find_images(root, **options)]


def link(path, target):
    try:
        path.symlink_to(target, target_is_directory=True)
    except OSError:
        pytest.skip("this system does not allow links")


def test_images_come_in_path_order_whatever_their_extension(tmp_path):
    names = ["a/z.png", "a.png", "a-b/c/d.JPG", "B.txt", "no extension", "猫, 1.png"]
    make(tmp_path, *names)
    (tmp_path / "empty.jpg").touch()
    assert found(tmp_path) == sorted([*names, "empty.jpg"])


def test_junk_text_and_excluded_folders_are_skipped(tmp_path):
    make(tmp_path, "a.png", "._a.png", "__MACOSX/a.png", ".ipynb_checkpoints/a.png", "Thumbs.db", "out/a.png")
    (tmp_path / "cars.txt").write_bytes(b"BMW and other makes of car")
    (tmp_path / "notes").write_bytes(b"P1 is the first patient")
    assert found(tmp_path, exclude=[tmp_path / "out"]) == ["a.png"]


def test_links_are_followed_once_and_never_in_loops(tmp_path):
    make(tmp_path, "root/z/a.png", "outside/b.png", "unrelated.png")
    root = tmp_path / "root"
    for name, target in [
        ("root/alias", "root/z"),
        ("root/more", "outside"),
        ("root/z/again", "outside"),
        ("root/z/up", "."),
        ("root/self", "root/self"),
        ("root/broken.png", "missing"),
        ("outside/back", "root"),
    ]:
        link(tmp_path / name, tmp_path / target)
    assert found(root) == ["broken.png", "more/b.png", "z/a.png"]


def test_links_do_not_mix_classes(tmp_path):
    make(tmp_path, "data/cat/a.png", "data/dog/b.png", "elsewhere/c.png")
    data = tmp_path / "data"
    link(data / "fox", tmp_path / "elsewhere")
    for name, target in [("cat/d", "dog"), ("dog/c", "cat"), ("cat/up", "."), ("loop", "."), ("fox/up", ".")]:
        link(data / name, data / target)
    names = [image.name for image in read_dataset([data], purpose="train").examples]
    assert names == ["cat/a.png", "dog/b.png", "fox/c.png"]


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(FeatcombError, match="missing does not exist"):
        found(tmp_path / "missing")


def test_a_folder_of_several_runs_is_listed_in_one_order(tmp_path, monkeypatch):
    monkeypatch.setattr("featcomb_app.datasets.find._RUN_LENGTH", 7)
    names = [f"{number * 37 % 101}.png" for number in range(50)]
    for name in names:
        (tmp_path / name).touch()
    assert [path.name for path in find_images(tmp_path)] == sorted(names)
