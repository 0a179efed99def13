"""Stages: a batch in, kept and dropped rows out. None reads or writes a file of records."""
