"""Adapters for users' own code in other libraries."""
