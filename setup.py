"""Finds the packages. pyproject.toml cannot, since agents/ and configs/ are installed under other names."""

from setuptools import find_packages, setup

envs = find_packages(include=["dungeon_envs", "dungeon_envs.*"])
agents = [f"dungeon_agents.{name}" for name in find_packages("agents")]
setup(packages=[*envs, "dungeon_agents", "dungeon_agents._configs", *agents])
