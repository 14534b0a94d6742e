"""Mysterious Dungeons, slowly and plainly, with nothing from the product. A board maps (row, column) to a placement."""

SIDES = "NESW"
STEPS = {"N": (-1, 0), "E": (0, 1), "S": (1, 0), "W": (0, -1)}
TREASURES = ("goblet", "gem", "diamond", "coins", "ring", "crown")
FIGURES = ("imp", "bat", "spider", "goblin", "ghost", "skeleton")


def turned(side, turns):
    return SIDES[(SIDES.index(side) + turns) % 4]


def score(tile_set, board):
    doors = [(door["row"], door["column"], door["side"]) for door in tile_set["board"]["entrance"]]
    rim = {(door["row"], door["column"], door["side"]): door.get("items", []) for door in tile_set["board"]["rim"]}
    reached, items = set(), []
    while doors:
        row, column, side = doors.pop()
        if (row, column) not in board:
            continue
        tile, turns = board[row, column]
        for number, room in enumerate(tile_set["tiles"][tile]["rooms"]):
            sides = [turned(one, turns) for one in room["sides"]]
            if side in sides and (row, column, number) not in reached:
                reached.add((row, column, number))
                items += room.get("items", [])
                for way in sides:
                    items += rim.get((row, column, way), [])
                    doors.append((row + STEPS[way][0], column + STEPS[way][1], turned(way, 2)))
    return sum(1 if item in TREASURES else -2 for item in items)


def legal(tile_set, board, step_by_step):
    rows, columns = tile_set["board"]["rows"], tile_set["board"]["columns"]
    spaces = [(row, column) for row in range(rows) for column in range(columns) if (row, column) not in board]
    if step_by_step and board:
        spaces = [(r, c) for r, c in spaces if any((r + dr, c + dc) in board for dr, dc in STEPS.values())]
    elif step_by_step:
        spaces = [
            space for space in spaces if space in {(d["row"], d["column"]) for d in tile_set["board"]["entrance"]}
        ]
    return [(row * columns + column) * 4 + turns for row, column in spaces for turns in range(4)]


def placed(tile_set, board, tile, action):
    return board | {divmod(action // 4, tile_set["board"]["columns"]): (tile, action % 4)}


def best_mean_score(tile_set, board, unseen, step_by_step):
    """Brute force, before the next tile is drawn."""
    actions = legal(tile_set, board, step_by_step)
    if not actions:
        return score(tile_set, board)
    return sum(
        max(
            best_mean_score(tile_set, placed(tile_set, board, tile, one), unseen - {tile}, step_by_step)
            for one in actions
        )
        for tile in unseen
    ) / len(unseen)
