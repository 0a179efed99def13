"""The manual's commands work, and its reference is current."""

import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import tweetetl
from tweetetl.formats.layouts.exporters import LAYOUTS

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
INSTALLED = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.S)


def pages_with(language):
    return [str(page.relative_to(ROOT)) for page in PAGES if blocks(page, language)]


def test_no_page_has_lost_its_examples():
    assert {"README.md", "docs/tutorial.md"} <= set(pages_with("sh"))
    assert {"docs/python.md", "docs/models.md", "docs/gazetteer.md"} <= set(pages_with("python"))


@pytest.mark.parametrize("page", pages_with("sh"))
def test_the_shell_commands_run(page, tmp_path):
    """Except for make and pip, which are how these tests came to be running."""
    script = re.sub(r"tcp://\S+", "local", "".join(blocks(page, "sh")))
    lines = [line for line in script.splitlines() if line.startswith("tweetetl")]
    for name in ("tweets.csv", "archive/tweets.csv"):
        tweetetl.sample(tmp_path / name)
    for name in ("reviews", "users", "businesses", "new"):
        stored = ROOT / "tests/released/v1" / f"{name.replace('new', 'reviews')}.jsonl"
        shutil.copy(stored, tmp_path / f"{name}.json")
    assert len(lines) >= (1 if page == "docs/cluster.md" else 2)
    subprocess.run(
        ["bash", "-eo", "pipefail", "-c", "\n".join(lines)], cwd=tmp_path, env=INSTALLED, check=True
    )
    if page == "docs/tutorial.md":
        shares = pd.read_csv(tmp_path / "teatime.csv", index_col="area").share
        assert shares["Around Leeds"] > 0.2 > shares["Around London"]
        assert (tmp_path / "teatime.png").stat().st_size > 50_000
        assert "area_code" in pd.read_csv(tmp_path / "release/posts.csv")


@pytest.mark.parametrize("page", pages_with("python"))
def test_the_python_examples_run(page, tmp_path):
    tweetetl.sample(tmp_path / "tweets.csv")
    tweetetl.run(tmp_path / "tweets.csv", tmp_path / "out")
    subprocess.run(
        [sys.executable, "-c", "".join(blocks(page, "python"))], cwd=tmp_path, check=True
    )


def test_the_reference_is_current_and_every_command_has_an_example():
    script = ROOT / "scripts/build_reference.py"
    built = subprocess.run(
        [sys.executable, script], capture_output=True, check=True
    ).stdout.decode()
    assert built == (ROOT / "docs/commands.md").read_text(encoding="utf-8"), f"run {script}"
    assert all("Example:" in help for help in blocks("docs/commands.md", "text"))


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


def test_the_sample_is_the_generators(tmp_path):
    tweetetl.sample(tmp_path / "again.csv")
    assert (tmp_path / "again.csv").read_bytes() == (
        ROOT / "data/raw/invented-sample.csv"
    ).read_bytes()


@pytest.mark.parametrize(
    ("words", "expected"), [("tweetetl geo", "geocode"), ("tweetetl split --by t", "time")]
)
def test_shell_completion(words, expected):
    asked = {
        "_TWEETETL_COMPLETE": "bash_complete",
        "COMP_WORDS": words,
        "COMP_CWORD": str(words.count(" ")),
    }
    done = subprocess.run(["tweetetl"], env=INSTALLED | asked, capture_output=True, text=True)
    assert done.stdout.split() == [f"plain,{expected}"]


def test_every_exporter_is_in_the_manual():
    page = (ROOT / "docs/inputs.md").read_text(encoding="utf-8")
    assert all(f"| {layout.name} | {layout.note} |" in page for layout in LAYOUTS), "run make docs"


def test_the_reading_flags_are_listed_once():
    assert (ROOT / "docs/commands.md").read_text(encoding="utf-8").count("--text-col") == 1


def test_the_api_reference_is_current_and_whole():
    reference = runpy.run_path(str(ROOT / "scripts/build_api_reference.py"))["reference"]()
    assert (ROOT / "docs/python.md").read_text(encoding="utf-8").endswith(reference), (
        "run make docs"
    )
    assert all(f"### {name}" in reference for name in tweetetl.__all__ if name != "__version__")


def test_the_manuals_new_model_is_one_file(tmp_path):
    """In a copy of the package, it passes the suite that every model must."""
    shutil.copytree(ROOT / "etl/tweetetl", tmp_path / "tweetetl")
    (source,) = blocks("docs/architecture.md", "py")
    (tmp_path / "tweetetl/models/estimators/centroid.py").write_text(source, encoding="utf-8")
    suite = [sys.executable, "-m", "pytest", ROOT / "tests/test_every_model.py", "-k", "centroid"]
    copy = os.environ | {"PYTHONPATH": str(tmp_path)}
    done = subprocess.run(suite, env=copy, capture_output=True, text=True)
    assert done.returncode == 0 and re.search(r"\d\d passed", done.stdout), done.stdout
