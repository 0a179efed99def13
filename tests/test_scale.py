"""Many cities, files, texts or bad lines: the shortcuts for them change no answer."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import counts, records, small_batches, values
from pyarrow import feather

import tweetetl
from tweetetl.formats.writers import files
from tweetetl.models import posts
from tweetetl.models.features import ratios, tokens
from tweetetl.models.targets import calibration, city
from tweetetl.runners import ledger
from tweetetl.stages import detection

HEADER = "id,user,text,lat,lon\n"


def tweets(cities, count, seed=0):
    """Half of them have a word of their city's own. The rest have only common words."""
    random = np.random.default_rng(seed)
    where = random.integers(cities, size=count)
    noise = random.integers(30, size=(count, 4))
    texts = [
        " ".join(f"w{word}" for word in words) + f" place{own}x @fan{own}" * (n % 2)
        for n, (words, own) in enumerate(zip(noise, where, strict=True))
    ]
    users = [f"u{seed}_{n}" for n in range(count)]
    return pd.DataFrame({"text": texts, "city": [f"c{n}" for n in where], "user": users})


@pytest.mark.parametrize("name", ["ridge", "svm", "logistic"])
def test_hundreds_of_cities_are_learnt_and_calibrated(name):
    model = tweetetl.train(tweets(300, 5000), model=name)
    scores = tweetetl.evaluate(model, tweets(300, 1000, seed=1))
    assert 0.48 < scores["accuracy"] < 0.52
    assert scores["calibration_error"] < 0.05


def test_cities_get_the_same_weights_alone_or_together(monkeypatch):
    rows, test = tweets(20, 600), tweets(20, 100, seed=1)
    together = tweetetl.predict(tweetetl.train(rows), test)
    monkeypatch.setattr(ratios, "_USES_AT_ONCE", 1)
    alone = tweetetl.predict(tweetetl.train(rows), test)
    assert values(alone, "predicted_city") == values(together, "predicted_city")
    assert np.allclose(alone.confidence, together.confidence, atol=1e-4)


def test_a_sample_of_the_unlikely_cities_calibrates_as_all_do(monkeypatch):
    random = np.random.default_rng(0)
    scores, log_prior = random.normal(size=(400, 1000)), np.zeros(1000)
    labels = (2 * scores + random.gumbel(size=scores.shape)).argmax(1)

    def confidence():
        fitted = calibration.fit([calibration.Rivals.of(scores, labels, log_prior)], 1, log_prior)
        return calibration.probabilities(fitted, scores).max(1)

    sampled = confidence()
    monkeypatch.setattr(calibration, "_LIKELIEST", 1000)
    assert np.abs(sampled - confidence()).max() < 0.01


def test_texts_give_the_same_model_in_blocks(monkeypatch):
    rows = tweets(5, 300)
    whole = tweetetl.predict(tweetetl.train(rows, use_mentions=True), rows)
    monkeypatch.setattr(tokens, "_BLOCK_BYTES", 500)
    cut = tweetetl.predict(tweetetl.train(rows, use_mentions=True), rows)
    assert np.allclose(cut.confidence, whole.confidence, atol=1e-3)


def test_too_many_cities_are_refused():
    rows = pd.DataFrame({"text": "rain", "city": [f"c{n}" for n in range(city.MAX_CITIES + 1)]})
    with pytest.raises(tweetetl.TweetetlError, match="over 40,000 cities"):
        tweetetl.train(rows)


def test_too_much_text_to_hold_is_refused_but_naive_bayes_streams_it(monkeypatch):
    rows = tweets(3, 300)
    monkeypatch.setattr(posts, "MAX_TEXT_BYTES", 1000)
    model = tweetetl.train_nb(rows)
    assert len(tweetetl.predict(model, rows)) == 300
    for work in (
        tweetetl.train,
        tweetetl.words,
        lambda d: tweetetl.predict(model, d, per_user=True),
    ):
        with pytest.raises(tweetetl.TweetetlError, match="GB of text"):
            work(rows)


def test_plain_english_needs_no_detector(monkeypatch):
    monkeypatch.setattr(detection, "_detector", None)
    frame = pd.DataFrame({"text": ["the train to Leeds is late again", "what a lovely morning"]})
    assert values(tweetetl.filter(frame, region="any"), "lang") == ["en", "en"]


def test_a_few_english_words_do_not_settle_another_language():
    texts = [
        "Dw i wedi bod yn gwylio The Great British Bake Off with my mam heno, roedd e'n wych",
        "Сегодня смотрел фильм The Good the Bad and the Ugly",
        "Ich habe gestern The Lord of the Rings gesehen und es war toll",
        "วันนี้อากาศดีมากเลยอยากไปเที่ยวทะเลกับเพื่อนๆ have a nice day",
        "the rain has stopped at last",
    ]
    kept = tweetetl.filter(pd.DataFrame({"text": texts}), region="any", lang="cy,ru,de,th")
    assert values(kept, "text") == texts[:-1]


ALIKE = [
    HEADER + '1,ann,"two\nlines",53.8,-1.5\n2,bob,rain,53.8,-1.5\n',
    HEADER + "3,cat,fine,,\n" * 11 + "\n4,too short\n5,dan,no last newline,53.8,-1.5",
    "\ufeff" + HEADER + "6,eve,café,53.8,-1.5\n",
    HEADER + "2,bob,rain,53.8,-1.5\n2,bob,rain,53.8,-1.5\n7,fay,sun,53.8,-1.5\n",
]
ODD = {
    "none": HEADER + "8,gus,mist,53.8,-1.5\n",
    "encoding": (HEADER + "8,gus,“café” costs £5 at the café,53.8,-1.5\n").encode("cp1252"),
    "escapes": HEADER + '8,gus,"say \\"hi\\", then",53.8,-1.5\n',
    "units": HEADER + ",,,degrees,degrees\n8,gus,mist,53.8,-1.5\n",
    "open quote": HEADER + '8,gus,mist,53.8,-1.5\n9,hal,"open,53.8,-1.5\n',
    "total": HEADER + "8,gus,mist,53.8,-1.5\nTotal,,,,\n",
    "no rows": HEADER,
    "spare separators": HEADER + "8,gus,mist,53.8,-1.5\n" + "9,hal,fog,53.8,-1.5,\n" * 3,
    "blank": HEADER + "8,gus,mist,53.8,-1.5\n,\v,\n",
}


@pytest.mark.parametrize("odd", ODD.values(), ids=ODD)
def test_files_with_one_header_read_as_each_does_alone(save, tmp_path, odd):
    def read(data):
        options = {"rejects": tmp_path / "r.parquet", "allow_bad_rows": True, "allow_empty": True}
        rows = records(tweetetl.ingest(data, **options))
        rejects = pq.read_table(tmp_path / "r.parquet").to_pylist()
        return rows, [(one["source"], one["line"], one["reason"], one["raw"]) for one in rejects]

    paths = [save(text, f"{n}.csv") for n, text in enumerate([*ALIKE[:2], odd, *ALIKE[2:]])]
    rows, rejects = read(paths)
    alone = [read(path) for path in paths]
    alone[-1] = alone[-1][0][2:], [(str(paths[-1]), n, "duplicate_tweet", None) for n in (2, 3)]
    assert rows == [row for found, _ in alone for row in found]
    assert rejects == [one for _, found in alone for one in found]
    assert (str(paths[1]), 14, "malformed", "4,too short") in rejects


def test_a_file_of_bad_lines_is_refused_early_unless_they_are_wanted(save, monkeypatch):
    monkeypatch.setattr(ledger, "MAX_BAD_ROWS", 100)
    path = save(HEADER + "1,ann,rain,53.8,-1.5\n" * 30 + "2,oops\n" * 5000, "posts.csv")
    with small_batches(2000):
        with pytest.raises(tweetetl.TweetetlError, match=r": \d{3} rows are bad so far.*line 32"):
            tweetetl.ingest(path)
        kept = tweetetl.ingest(path, allow_bad_rows=True)
    assert (len(kept), counts(kept)["dropped"]) == (30, {"malformed": 5000})


def test_long_texts_make_smaller_row_groups_whatever_the_batches(save, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_GROUP_BYTES", 9500)
    path = save("id,text\n" + "".join(f"{n},{'rain ' * 200}\n" for n in range(45)), "long.csv")
    for size in (3000, 1 << 20):
        with small_batches(size):
            tweetetl.write(path, tmp_path / "out.parquet")
        groups = pq.read_metadata(tmp_path / "out.parquet").to_dict()["row_groups"]
        assert [group["num_rows"] for group in groups] == [10, 10, 10, 10, 5]


def test_a_bad_start_is_no_cause_to_refuse_a_file_that_is_nearly_all_good(save, monkeypatch):
    monkeypatch.setattr(ledger, "MAX_BAD_ROWS", 100)
    good = "1,ann,rain,53.8,-1.5\n"
    path = save(HEADER + good * 30 + "2,oops\n" * 400 + good * 10_000, "posts.csv")
    with small_batches(2000):
        assert counts(tweetetl.ingest(path))["dropped"] == {"malformed": 400}


def test_row_groups_may_each_have_their_own_categories(tmp_path):
    users = [f"user {number}" for number in range(200)]
    frames = [
        pd.DataFrame({"text": [user + " x" * 50 for user in some], "user": pd.Categorical(some)})
        for some in (users[:100], users[100:])
    ]
    tables = [pa.Table.from_pandas(frame) for frame in frames]
    with pq.ParquetWriter(tmp_path / "in.parquet", tables[0].schema) as writer:
        for table in tables:
            writer.write_table(table)
    assert values(tweetetl.ingest(tmp_path / "in.parquet"), "user") == users


def test_views_of_strings_inside_a_struct_are_read(tmp_path):
    extra = pa.array([{"a": "x"}, {"a": "y"}], pa.struct({"a": pa.string_view()}))
    table = pa.table({"text": ["rain", "sun"], "lang": ["en", "es"], "extra": extra})
    feather.write_feather(table, tmp_path / "in.arrow")
    kept = tweetetl.clean(tmp_path / "in.arrow", keep=["extra"])
    assert values(kept, "extra") == [{"a": "x"}]
