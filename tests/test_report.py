import base64
import os
import re
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import tweetetl

HOSTILE = "<script>document.title='owned'</script>$x^{$"


def everything_in(path):
    page = path.read_text(encoding="utf-8")
    pictures = [base64.b64decode(found).decode() for found in re.findall(r'base64,([^"]+)"', page)]
    labels = [text for picture in pictures for text in ElementTree.fromstring(picture).itertext()]
    return re.sub(r'base64,[^"]+', "", page) + "\n".join(labels)


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("private-folder"), np.random.default_rng(0)
    places = pd.DataFrame(
        {"name": [HOSTILE, "Leeds"], "lat": [51.5, 53.8], "lon": [-0.1, -1.55], "radius_km": 9}
    )
    rows = [
        (
            f"handle{n}",
            f"{'river' if n % 2 else 'headrow'} filler{n} {'handle7 @pal pal' * (n % 2)}",
            *((51.512345, -0.112345) if n % 2 else rng.normal((53.8, -1.55), 0.01)),
        )
        for n in range(200)
    ]
    rows += [("loner", f"lonerword number{n}", 53.8, -1.55) for n in range(90)] + [
        ("far", "far", 52.5, -1.0)
    ]
    frame = pd.DataFrame(rows, columns=["user", "text", "lat", "lon"]).assign(lang="en")
    train, _ = tweetetl.run(frame, folder, gazetteer=places, region="england")
    tweetetl.report(
        folder, folder / "report.html", model=tweetetl.train(train), figures=folder / "figures"
    )
    return folder / "report.html"


def test_it_says_what_matters(page):
    text = everything_in(page)
    for expected in (
        "headrow",
        "river",
        "no city",
        "majority",
        "100 authors share one exact point",
        "One author wrote over 25% of those from Leeds",
        "We processed 291 records",
    ):
        assert expected in text
    names = {"rows", "map", "cities", "confusion", "coverage", "errors"}
    assert {p.name for p in (page.parent / "figures").iterdir()} == {
        f"{n}.{k}" for n in names for k in ("svg", "png")
    }


def test_it_is_safe_to_share(page):
    text = everything_in(page)
    for secret in ("handle7", "loner", "pal,", "filler", "51.512", "private-folder"):
        assert secret not in text
    assert not re.search(
        r"https?://|<script", re.sub(r'base64,[^"]+', "", page.read_text(encoding="utf-8"))
    )
    assert "$x^{$" in text


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")
def test_in_a_browser_on_a_phone(page, tmp_path):
    """A frame of a phone's width holds the page, and a script outside it takes the measurements."""
    probe = tmp_path / "probe.html"
    probe.write_text(
        f"""<iframe src="{page.as_uri()}" width="360" onload="
        const d = this.contentDocument, e = d.documentElement;
        document.body.append('RESULT ' + [
          d.title, e.scrollWidth <= e.clientWidth, [...d.images].filter(i => i.naturalWidth).length,
          this.contentWindow.performance.getEntriesByType('resource').length].join('|'))"></iframe>"""
    )
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync --allow-file-access-from-files --dump-dom"
    flags += " --no-sandbox" * (os.geteuid() == 0)
    command = [
        "chromium",
        *flags.split(),
        f"--user-data-dir={tmp_path / 'profile'}",
        probe.as_uri(),
    ]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120).stdout
    assert "RESULT tweetetl report|true|6|0" in dom


def test_the_command_with_no_cities_and_a_coordinate_model(cli, export, tmp_path):
    cli("split", export, "-o", "plain")
    cli("train", "plain/train.parquet", "--target", "coordinates", "-o", "m")
    cli("report", "plain", "--model", "m")
    assert "constant point" in everything_in(tmp_path / "report.html")
    assert "does not exist" in cli("report", "nowhere", fails=True).err


def test_thousands_of_cities_stay_under_three_megabytes(tmp_path):
    rng = np.random.default_rng(0)
    points = {"lat": rng.uniform(-60, 70, 30_000), "lon": rng.uniform(-180, 180, 30_000)}
    frame = pd.DataFrame(points | {"text": [f"w{n}" for n in range(30_000)], "lang": "en"})
    tweetetl.run(frame, tmp_path, gazetteer="world", nearest=200)
    tweetetl.report(tmp_path, tmp_path / "r.html")
    assert "smaller cities" in everything_in(tmp_path / "r.html")
    assert (tmp_path / "r.html").stat().st_size < 3e6
