"""API v1.1 lines as they are usually read: a json.loads loop into pandas."""

import json
import sys
from pathlib import Path

import pandas as pd

rows = []
for line in Path(sys.argv[1]).open(encoding="utf-8"):  # noqa: SIM115
    tweet = json.loads(line)
    lon, lat = (tweet["coordinates"] or {}).get("coordinates", (None, None))
    text = tweet.get("extended_tweet", {}).get("full_text", tweet["text"])
    rows.append(
        (
            tweet["id_str"],
            tweet["user"]["id_str"],
            tweet["created_at"],
            text,
            tweet["lang"],
            lat,
            lon,
        )
    )
frame = pd.DataFrame(rows, columns=["id", "user", "created_at", "text", "lang", "lat", "lon"])
frame["created_at"] = pd.to_datetime(frame.created_at, format="%a %b %d %H:%M:%S %z %Y")
frame.to_parquet(sys.argv[2])
