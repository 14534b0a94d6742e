"""The encodings as stored policies were trained on them, written plainly from the fields of `decode`."""

import numpy as np

from dungeon_envs._games.mysterious_dungeons.indexing import door_place

SIDES, SCORE_SCALE = 4, 16


def one_hot(numbers, low, high):
    return numbers.clip(low, high)[..., None] == np.arange(low, high + 1)


def side_by_side(fields):
    return np.concatenate([field.reshape(len(field), -1) for field in fields], axis=1, dtype=np.float32)


def dice_one_hot(rules, fields):
    dice = [one_hot(fields[name], 0, 6) for name in ("wall", "roll")]
    cards = [one_hot(fields[name], 0, rules.goal) for name in ("at_stake", "cards")]
    phases = fields["phase"][:, None] == np.array(["start", "keep", "challenge"])
    return side_by_side([phases, *dice, *cards, fields["to_move"], fields["challenged"]])


_POINTS = np.array([-2, -1, 1, 2])  # a room's points have a place each, and none for 0; the ends take in the rest
_LOWEST_SCORE, _HIGHEST_SCORE = -8, 24


def _points(points):
    return np.asarray(points.clip(_POINTS[0], _POINTS[-1])[..., None] == _POINTS)


def tiles_one_hot(rules, fields):
    """The tiles of the set are left out unless they change from one episode to the next."""
    spaces = fields["filled"][0, 0].size
    parts = [
        fields[name]
        for name in ("entrance", "unseen", "tile_opens", "tile_joins", "filled", "opens", "reached", "joins")
    ]
    parts += [_points(fields[name]) for name in ("rim_points", "tile_points", "points")]
    parts += [one_hot(fields["round"], 0, spaces), one_hot(fields["games_done"], 0, rules.series)]
    parts.append(one_hot(fields["scores"], _LOWEST_SCORE, _HIGHEST_SCORE))
    if rules.tile_set in ("generated", "generated-test"):
        parts += [one_hot(fields["set_rooms"], 0, SIDES), _points(fields["set_points"])]
    return side_by_side(parts)


def planes(rules, fields):
    """Shaped (batch, channels, rows, columns). docs/learners.md lists the channels."""
    count, _, rows, columns = fields["filled"].shape

    faces = [fields["filled"][..., None], *(fields[name] for name in ("opens", "reached", "joins", "points"))]
    boards = np.concatenate(faces, axis=-1, dtype=np.float32).transpose(0, 1, 4, 2, 3)

    doors = np.zeros((count, 2, SIDES, rows * columns), np.float32)
    spaces, sides = np.array([door_place(rows, columns, door) for door in range(2 * (rows + columns))]).T
    doors[:, 0, sides, spaces], doors[:, 1, sides, spaces] = fields["entrance"], fields["rim_points"]

    unseen = fields["unseen"] / np.maximum(fields["unseen"].sum(axis=1, keepdims=True), 1)
    sides_to_come = [fields["set_rooms"] > 0, fields["set_points"].clip(min=0), fields["set_points"].clip(max=0)]
    everywhere = side_by_side(
        [
            *(fields[name] for name in ("tile_opens", "tile_joins", "tile_points")),
            *((kind.mean(axis=2) * unseen).sum(axis=1) for kind in sides_to_come),
            fields["round"] / (rows * columns),
            fields["games_done"] / rules.series,
            fields["scores"] / SCORE_SCALE,
        ]
    )
    spread = np.broadcast_to(everywhere[..., None, None], (*everywhere.shape, rows, columns))
    return np.concatenate([part.reshape(count, -1, rows, columns) for part in (boards, doors, spread)], axis=1)
