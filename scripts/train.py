"""The same as `dungeon train`."""

import sys

from dungeon_agents._cli import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
