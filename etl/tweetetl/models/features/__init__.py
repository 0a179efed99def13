"""Texts and metadata, turned into the matrices that estimators learn from."""
