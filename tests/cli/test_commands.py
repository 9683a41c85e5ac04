import csv
import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.command import COMMAND, error_of, featcomb, featcomb_json, rows_of
from tests.pictures import TEXTURES, save, texture, texture_folder

COMMANDS = ["train", "classify", "label", "evaluate", "inspect", "audit", "compare", "demo"]


def test_help_loads_no_numeric_library():
    for command in ([], *([name] for name in COMMANDS)):
        done = featcomb(*command, "--help", PYTHONPROFILEIMPORTTIME="1")
        imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
        assert "Usage: featcomb" in done.stdout and "typer" in imported
        assert not imported & {"numpy", "numba", "cv2", "scipy", "sklearn", "PIL"}


def test_train_tells_its_story_and_inspect_repeats_it(train_folder, tmp_path):
    model = tmp_path / "new" / "a.model"
    shown = featcomb(
        "train", train_folder, "-o", model, "--preset", "paper", "--crop", "4,4,40,40", "--size", 64
    ).stdout
    for part in (
        "dominant-set order",
        "hog360",
        "peak",
        "Kept:",
        "Held-out recall",
        "Estimated accuracy: 100.0%",
    ):
        assert part in shown
    assert featcomb("inspect", model).stdout == shown and "the region 4,4,40,40 of each image" in shown
    assert shown.endswith(f"featcomb evaluate {model.as_posix()} NEW-DATA\n")
    summary = featcomb_json("inspect", model, "--report", tmp_path / "page.html")
    assert (summary["classes"], summary["size"], summary["estimated_accuracy"]) == (
        list(TEXTURES),
        64,
        pytest.approx(1),
    )
    assert summary["selected"][0] in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_classify_gives_each_image_one_answer_without_the_training_libraries(
    model_path, test_folder, tmp_path
):
    (tmp_path / "broken.jpg").write_bytes(b"\xff\xd8\xff")
    images = [test_folder / "checks" / "checks-100.png", tmp_path / "broken.jpg"]
    done = featcomb(
        "classify", model_path, *images, "--json", "--top", 2, "--explain", PYTHONPROFILEIMPORTTIME="1"
    )
    good, bad = json.loads(done.stdout)
    assert (good["path"], good["label"], len(good["top"])) == (str(images[0]), "checks", 2)
    assert good["explanation"]["neighbours"][0]["path"].startswith("checks/")
    assert (bad["status"], bad["confidence"]) == ("error", None) and f"Skipped {images[1]}" in done.stderr
    assert "sklearn" not in done.stderr and "jinja2" not in done.stderr
    assert "None of the images" in error_of("classify", model_path, images[1])


def test_names_print_as_text(model_path, tmp_path):
    name = "[red]x.png" if os.name == "nt" else "[red]\x1b[2J\nx.png"
    shown = featcomb("classify", model_path, save(texture("blobs", 100), tmp_path / name)).stdout
    assert "[red]" in shown and "\x1b" not in shown and shown.count("\n") == 1


def test_label_correct_and_retrain(model_path, train_folder, tmp_path):
    folder, labels = (
        texture_folder(tmp_path / "new", range(100, 103), ["checks", "rings"]),
        tmp_path / "labels.csv",
    )
    (folder / "empty.png").touch()
    options = ["--min-confidence", 1, "--sort-into", tmp_path / "sorted", "--report", tmp_path / "page.html"]
    assert "1 image could not be read" in featcomb("label", model_path, folder, "-o", labels, *options).stdout
    rows = rows_of(labels)
    assert [row["label"] for row in rows[:4]] == ["checks"] * 3 + [""] and "ok" not in {
        row["status"] for row in rows
    }
    assert len(list((tmp_path / "sorted").rglob("*.png"))) == 6 and (tmp_path / "page.html").exists()

    with labels.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0], delimiter=";")
        writer.writeheader()
        writer.writerows(row | {"label": "rings"} if "rings" in row["path"] else row for row in rows)
    corrected = labels.read_bytes()
    assert (
        "--overwrite" in error_of("label", model_path, folder, "-o", labels)
        and labels.read_bytes() == corrected
    )
    summary = featcomb_json(
        "train", train_folder, labels, "--from", model_path, "-o", tmp_path / "better.model"
    )
    assert [row["images"] for row in summary["per_class"]] == [12, 12, 3, 12]
    assert (
        ": rings"
        in featcomb(
            "classify", tmp_path / "better.model", save(texture("rings", 7), tmp_path / "a.png")
        ).stdout
    )


@pytest.mark.slow
def test_a_killed_run_on_processes_resumes_to_the_same_file(train_folder, test_folder, model_path, tmp_path):
    sources, folder = sorted(test_folder.glob("*/*")), tmp_path / "many"
    folder.mkdir()
    for number in range(2100):
        shutil.copy(sources[number % len(sources)], folder / f"{number}.png")
    featcomb("train", train_folder, "-o", tmp_path / "model", "--features", "hog180,quick_fv", "--size", 32)
    arguments = ["label", tmp_path / "model", folder, "-o"]
    featcomb(*arguments, tmp_path / "whole.csv", "--jobs", 1)

    partial = tmp_path / "broken.csv.partial"
    process = subprocess.Popen(
        [*COMMAND, *arguments, tmp_path / "broken.csv", "--jobs", "2"], stderr=subprocess.PIPE
    )
    while process.poll() is None and not (partial.exists() and partial.stat().st_size > 1000):
        pass
    process.kill()
    process.communicate(timeout=150)  # It returns only once the workers have let go of the pipe too.
    assert not (tmp_path / "broken.csv").exists()
    assert "model" in error_of("label", model_path, folder, "-o", tmp_path / "broken.csv", "--resume")
    featcomb(*arguments, tmp_path / "broken.csv", "--resume", "--jobs", 2)
    assert (tmp_path / "broken.csv").read_bytes() == (tmp_path / "whole.csv").read_bytes()


@pytest.mark.skipif(sys.platform == "win32", reason="needs process groups")
def test_ctrl_c_says_how_to_resume_and_shows_no_traceback(model_path, test_folder, tmp_path):
    for number in range(3000):
        shutil.copy(test_folder / "checks" / "checks-100.png", tmp_path / f"{number}.png")
    process = subprocess.Popen(
        [*COMMAND, "label", model_path, tmp_path, "-o", tmp_path / "labels.csv", "--jobs", "2"],
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    partial = tmp_path / "labels.csv.partial"
    while process.poll() is None and not (partial.exists() and partial.stat().st_size > 200):
        pass
    os.killpg(process.pid, signal.SIGINT)
    said = process.communicate(timeout=150)[1]
    assert process.returncode == 130 and "--resume" in said and "Traceback" not in said


def test_evaluating_on_training_images_says_so(model_path, train_folder, test_folder):
    done = featcomb("evaluate", model_path, train_folder, test_folder, "--json")
    assert json.loads(done.stdout)["trained_on"] == 36 and "Left out 36 of 54" in done.stderr


def test_a_root_of_splits_and_a_class_that_the_model_never_saw(tmp_path):
    texture_folder(tmp_path / "data" / "train", range(5))
    texture_folder(tmp_path / "data" / "test", [100, 101], ["checks", "rings", "stripes"])
    save(texture("stripes", 102), tmp_path / "data" / "test" / "checks" / "really-stripes.png")
    assert (
        featcomb_json("train", tmp_path / "data", "-o", tmp_path / "model", "--preset", "fast")["images"]
        == 15
    )
    result = featcomb_json(
        "evaluate", tmp_path / "model", tmp_path / "data", "--report", tmp_path / "page.html"
    )
    assert (result["accuracy"], result["mean_class_accuracy"]) == pytest.approx((4 / 5, 5 / 6))
    assert result["per_class"]["stripes"] == pytest.approx(
        {"images": 2, "precision": 2 / 3, "recall": 1, "f1": 0.8}
    )
    assert result["unknown_classes"] == {"rings": 2} and result["mistakes"][0]["predicted"] == "stripes"


def test_the_command_that_training_suggests_runs_and_finds_the_wrong_labels(tmp_path):
    for seed in range(12):
        save(
            texture("checks" if seed < 3 else "stripes", seed + 50),
            tmp_path / "it's; a" / "b" / f"{seed}.png",
        )
        save(texture("checks", seed), tmp_path / "it's; a" / "a" / f"{seed}.png")
    (tmp_path / "it's; a" / "a" / "broken.png").write_bytes(b"no")
    options = ["--preset", "paper", "--features", "hog180", "--report", "page.html"]
    options += (reading := ["--crop", "0,0,44,44", "--range", "0,255"])
    shown = featcomb("train", tmp_path / "it's; a", "-o", "model", *options, cwd=tmp_path).stdout
    assert "Check the labels of b, which was taken for a 3 times" in shown
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "broken.png" in page and tmp_path.name not in page
    command = next(line for line in shown.splitlines() if "featcomb audit" in line)
    assert shlex.join(reading) in command
    assert "Labels to check: 3 of 24" in featcomb(*shlex.split(command)[1:], cwd=tmp_path).stdout


@pytest.mark.parametrize(
    "saved", sorted((Path(__file__).parents[1] / "saved").glob("*.model")), ids=lambda one: one.stem
)
def test_a_model_of_any_release_prints_and_renders(saved, tmp_path):
    shown = featcomb("inspect", saved, "--report", tmp_path / "page.html").stdout
    assert "What to do next" in shown and "None" not in shown
    assert "What to do next" in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_bad_input_gets_one_line_and_loses_nothing(train_folder, model_path, tmp_path):
    notes, model = tmp_path / "notes.csv", Path(shutil.copy(model_path, tmp_path / "earlier.model"))
    notes.write_text("mine")
    for arguments, cause in [
        (["train", tmp_path / "absent", "-o", model], "does not exist"),
        (["train", train_folder, "-o", model, "--features", "sfit"], "no feature called 'sfit'"),
        (["train", train_folder, "-o", model, "--from", model_path, "--size", 200], "--from keeps"),
        (["train", train_folder, "-o", notes], "is not a featcomb model"),
        (["train", tmp_path / "absent", "-o", notes / "model"], "Can't write"),
        (["inspect", notes], "not a featcomb model"),
        (["classify", model_path, train_folder], "featcomb label"),
    ]:
        assert cause in error_of(*arguments)
    assert notes.read_text() == "mine" and model.read_bytes() == model_path.read_bytes()


@pytest.mark.parametrize(
    "wrong", [["--crop", "1,2,3"], ["--preset", "best"], ["--jobs", "0"], ["--report", "labels.csv"]]
)
def test_wrong_usage_exits_with_2(train_folder, tmp_path, wrong):
    assert wrong[0] in featcomb("train", train_folder, "-o", tmp_path / "model", *wrong, status=2).stderr


@pytest.mark.slow
def test_the_demo_runs_twice_and_keeps_the_first_labels(tmp_path):
    featcomb("demo", cwd=tmp_path)
    labels = tmp_path / "data" / "demo" / "labels.csv"
    rows = rows_of(labels)
    assert sum(row["label"] == row["path"].split("/")[1] for row in rows) >= 95 and len(rows) == 100
    labels.write_text("corrected")
    featcomb("demo", cwd=tmp_path)
    assert labels.read_text() == "corrected" and rows_of(labels.with_name("labels-2.csv")) == rows


@pytest.mark.parametrize("options", [(), ("--preset", "paper", "--features", "sift:llc,sift:sparse")])
@pytest.mark.slow
def test_no_loop_is_compiled_twice(train_folder, tmp_path, options):
    command = ("train", train_folder, "-o", tmp_path / "model", "--no-cache", "--size", 32, *options)
    featcomb(*command)
    assert "Compiling" not in featcomb(*command, own_process=True).stderr


@pytest.mark.slow
def test_it_runs_where_nothing_can_be_cached(test_folder, train_folder, tmp_path):
    """Root may write anywhere, so a file stands in the place of each folder that a cache would go in."""
    root = Path(__file__).parents[2]
    for package in ("extractors", "featcomb_app"):
        shutil.copytree(root / package, tmp_path / package, ignore=shutil.ignore_patterns("__pycache__"))
    for folder in [path for path in tmp_path.rglob("*") if path.is_dir()]:
        (folder / "__pycache__").touch()
    (tmp_path / "home").touch()
    homes = dict.fromkeys(
        ["HOME", "XDG_CACHE_HOME", "LOCALAPPDATA", "FEATCOMB_CACHE", "NUMBA_CACHE_DIR"],
        str(tmp_path / "home"),
    )
    done = featcomb("train", train_folder, "-o", "model", "--features", "gvh", cwd=tmp_path, **homes)
    assert "Compiling" in done.stderr and (tmp_path / "model").exists() and not list(tmp_path.rglob("*.nbc"))


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_gets_progress_bars(model_path, test_folder, tmp_path):
    ours, theirs = os.openpty()
    command = [*COMMAND, "label", model_path, test_folder, "-o", tmp_path / "labels.csv"]
    subprocess.run(
        command, stderr=theirs, stdout=subprocess.DEVNULL, env=os.environ | {"TERM": "xterm"}, check=True
    )
    assert b"Classifying" in os.read(ours, 65536)
    os.close(ours)
    os.close(theirs)
