"""Datasets for offline learning."""
