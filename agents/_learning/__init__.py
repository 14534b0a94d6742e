"""Zips that were saved from `to_sb3` name classes under these paths, so they must stay importable."""
