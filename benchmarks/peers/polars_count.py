"""Posts, authors and a word's users by area and day: `polars_count.py IN.parquet WORD OUT.csv`."""

import sys

import polars as pl

source, word, output = sys.argv[1:]
uses = pl.col("text").str.contains(rf"(?i)\b{word}\b")
(
    pl.scan_parquet(source)
    .group_by("area_code", "area", day=pl.col("created_at").dt.date())
    .agg(
        posts=pl.len(),
        authors=pl.col("user").n_unique(),
        users=pl.col("user").filter(uses).n_unique(),
    )
    .filter(pl.col("authors") >= 5)
    .sort("area_code", "day")
    .collect()
    .write_csv(output)
)
