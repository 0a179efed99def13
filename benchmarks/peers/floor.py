"""No job at all: import pyarrow, read the eight columns, and write 40% of the rows as Parquet."""

import sys

import pyarrow.parquet as pq
from job import COLUMNS
from pyarrow import csv

table = csv.read_csv(
    sys.argv[1],
    parse_options=csv.ParseOptions(newlines_in_values=True),
    convert_options=csv.ConvertOptions(include_columns=list(COLUMNS)),
)
pq.write_table(table[: len(table) * 2 // 5], f"{sys.argv[2]}/train.parquet")
