"""Zips that were saved from `to_sb3` name a class under this path, so it must stay importable."""
