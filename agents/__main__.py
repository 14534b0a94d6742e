"""`python -m dungeon_agents` is `dungeon`."""

from ._cli import main

main()
