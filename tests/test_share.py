"""`share`: a release that points to nobody."""

import re

import pandas as pd
import pytest
from helpers import manifest, sides

import tweetetl


def published(folder):
    return pd.read_csv(folder / "posts.csv", dtype=str)


def split_of(folder, **columns):
    size = len(next(iter(columns.values())))
    own = {"user": [f"person{n}" for n in range(size)], "text": [f"word{n}" for n in range(size)]}
    tweetetl.split(pd.DataFrame(own | {"city": "Leeds"} | columns), folder / "split")
    return folder / "split"


@pytest.mark.parametrize("label", ["city", "area"])
def test_a_release_has_every_posts_side_and_nothing_private(export, areas, tmp_path, label):
    tweetetl.run(export, tmp_path / "out", areas=areas if label == "area" else None)
    summary = tweetetl.share(tmp_path / "out", release := tmp_path / "release")
    rows = pd.concat(
        pd.DataFrame(own).assign(side=side)
        for side, own in zip(("train", "test"), sides(tmp_path / "out"), strict=True)
    ).sort_values("id", ignore_index=True)
    posts = published(release)
    assert list(posts.columns) == ["id", "side", *["area_code"] * (label == "area"), label]
    assert posts[["id", "side"]].to_numpy().tolist() == rows[["id", "side"]].to_numpy().tolist()
    is_large = rows.groupby(label).user.transform("nunique") >= 5
    assert posts[label].fillna("").tolist() == rows[label].where(is_large, "").tolist()
    assert summary["labels_withheld"] == rows[label][~is_large].nunique() > 0

    everything = "".join(path.read_text() for path in release.iterdir())
    private = [*rows[label][~is_large], *rows.text, "invented", export.name, str(areas.parent)]
    assert not [one for one in private if one in everything]
    assert not re.search(r"\d\.\d{3}", everything)
    datasheet = (release / "DATASHEET.md").read_text()
    assert "ids lead back" in datasheet and manifest(tmp_path / "out")["split_id"] in datasheet


def test_the_command_offers_to_leave_the_ids_out(cli, splits, tmp_path):
    assert "--no-ids" in cli("share", splits, "-o", "release").err
    cli("share", splits, "-o", "release", "--no-ids", "--label", "country")
    posts = published(tmp_path / "release")
    assert list(posts.columns) == ["side", "country"] and posts.side.is_monotonic_increasing
    assert "has no ids" in (tmp_path / "release/DATASHEET.md").read_text()


def test_an_id_that_names_its_author_is_left_out(tmp_path):
    ids = ["at://did:plc:a/post/1", "https://example.org/@b/2", "Person2-3", "t1_abc", "12345"]
    with pytest.warns(tweetetl.TweetetlWarning, match="3 ids"):
        tweetetl.share(split_of(tmp_path, id=ids), tmp_path / "release")
    assert published(tmp_path / "release").id.dropna().tolist() == ["12345", "t1_abc"]


def test_the_datasheet_says_when_authors_may_cross(tmp_path):
    tweetetl.share(split_of(tmp_path, user=[None] * 6), tmp_path / "release")
    datasheet = (tmp_path / "release/DATASHEET.md").read_text()
    assert "can be on both sides" in datasheet and "under 5 posts" in datasheet


def test_inferred_labels_are_marked(tmp_path):
    sources = ["point"] * 6 + ["profile"] * 2
    folder = split_of(tmp_path, geo_source=sources, lat=53.8, lon=-1.55, geo_level="town")
    tweetetl.share(folder, tmp_path / "release")
    assert (
        published(tmp_path / "release").query("inferred == 'true'").side.tolist() == ["train"] * 2
    )


def test_refusals(splits, tmp_path):
    for folder, output, options, message in [
        (splits, splits, {}, "private"),
        (tmp_path, tmp_path / "release", {}, "no train.parquet"),
        (splits, tmp_path / "release", {"min_authors": 2}, "5 or more"),
        (splits, tmp_path / "release", {"label": "area"}, "--areas"),
    ]:
        with pytest.raises(tweetetl.TweetetlError, match=message):
            tweetetl.share(folder, output, **options)
    assert not (tmp_path / "release").exists()
