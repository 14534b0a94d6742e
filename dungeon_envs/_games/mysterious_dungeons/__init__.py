"""Mysterious Dungeons, by Reiner Knizia, published by Trefl."""
