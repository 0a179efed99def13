"""Locate profiles with another library: `profiles.py carmen|local-geocode IN.csv OUT.parquet`.

It is as quick as we could make it: pyarrow reads and writes, and each distinct string is looked up
once.
"""

import sys

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet


def with_carmen(strings):
    import carmen

    resolver = carmen.get_resolver(order=["profile"])
    resolver.load_locations()
    for string in strings:
        found = resolver.resolve_tweet({"user": {"location": string}})
        yield (found[1].latitude, found[1].longitude) if found else (None, None)


def with_local_geocode(strings):
    from geocode.geocode import Geocode

    geocoder = Geocode()
    geocoder.load()
    for string in strings:
        found = geocoder.decode(string)
        yield (found[0]["latitude"], found[0]["longitude"]) if found else (None, None)


library, source, output = sys.argv[1:]
table = pa.csv.read_csv(source, parse_options=pa.csv.ParseOptions(newlines_in_values=True))
coded = table["user_location"].combine_chunks().dictionary_encode()
locate = {"carmen": with_carmen, "local-geocode": with_local_geocode}[library]
points = zip(*locate(coded.dictionary.to_pylist()), strict=True)
for axis, values in zip(("found_lat", "found_lon"), points, strict=True):
    table = table.append_column(axis, pa.array(values, pa.float64()).take(coded.indices))
pa.parquet.write_table(table, output)
