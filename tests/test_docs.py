import doctest
import importlib
import re
import shlex
import textwrap
from pathlib import Path

import pytest

from extractors.names import CODING_NAMES, SETS
from featcomb_app.learning.baselines.combiners import COMBINERS
from tests.command import featcomb
from tests.pictures import flaw_place, inspection_folder, save, surface, tagged, texture, texture_folder

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SOURCES = [
    path for package in ("extractors", "featcomb_app") for path in sorted((ROOT / package).rglob("*.py"))
]


def text_of(path):
    return path.read_text(encoding="utf-8")


def examples(page):
    return re.findall(r"```(sh|python)\n(.*?)```", text_of(page), re.DOTALL)


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    texture_folder(tmp_path / "photos", range(8))
    texture_folder(tmp_path / "held-back", range(50, 52))
    save(texture("checks", 60), tmp_path / "new" / "a.png")
    save(texture("blobs", 60), tmp_path / "new" / "b.png")
    (tmp_path / "corrections.csv").write_text("path,label,predicted,reviewed\nnew/a.png,checks,blobs,yes\n")
    if page.name == "inspection.md":
        inspection_folder(tmp_path / "parts", range(20), range(100, 108), masks=True)
        inspection_folder(tmp_path / "checked", range(50, 54), range(150, 154), masks=True)
        save(surface(60, flaw_place(60))[0], tmp_path / "line" / "part.png")
    if page.name == "tags-and-numbers.md":
        for name, seeds in (("leaves", range(24)), ("more-leaves", range(40, 48))):
            rows = ["path,rust,miner,count"]
            for seed in seeds:
                save(
                    tagged(["blobs"] * (seed % 2) + ["checks"] * (seed % 3 == 0), seed),
                    tmp_path / "leaves" / f"{seed}.png",
                )
                rows.append(f"leaves/{seed}.png,{seed % 2},{int(seed % 3 == 0)},{seed % 2 * 10 + seed % 3}")
            (tmp_path / f"{name}.csv").write_text("\n".join(rows))
    for language, code in examples(page):
        if language == "python":
            exec(textwrap.dedent(code), {})
            continue
        for program, *arguments in filter(
            None, (shlex.split(line, comments=True) for line in code.splitlines())
        ):
            assert program == "featcomb" and featcomb(*arguments).stdout


@pytest.mark.parametrize(
    "source", [path for path in SOURCES if ">>>" in text_of(path)], ids=lambda path: path.name
)
def test_the_docstrings_examples_run(source):
    results = doctest.testmod(
        importlib.import_module(".".join(source.relative_to(ROOT).with_suffix("").parts))
    )
    assert results.attempted and not results.failed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^):#]*)(?:#([^)]+))?\)", text_of(page)):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.+)", text_of(path), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]


def test_every_feature_and_method_is_documented():
    named = set(
        re.findall(r"`([\w-]+)`", text_of(ROOT / "docs/features.md") + text_of(ROOT / "docs/baselines.md"))
    )
    assert not {*SETS["default"], *SETS["fast"], *SETS["spots"], *CODING_NAMES, *COMBINERS} - named
