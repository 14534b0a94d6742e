"""How the episodes of a dataset begin: each by itself, or in groups at one position."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from dungeon_envs._api import Array, Game, InputError, Rules, flag, read_start_positions, whole

from .._common.spelling import as_option
from .._evaluation.matches import MAX_EPISODES, episode_count

_USUAL_EPISODES = 10_000
_LARGEST_GROUP = 2**16


class Groups(NamedTuple):
    """The default is for episodes that have nothing to do with each other."""

    size: int = 1
    shared_luck: bool = False
    starts: Array | None = None  # an observation for each group

    @property
    def are_usual_games(self) -> bool:
        """Whether each episode is the one that the env gives for its deal."""
        return self.size == 1 and self.starts is None

    def rounded_up(self, episodes: int) -> int:
        return episodes + -episodes % self.size

    def of_episodes(self, episodes: slice) -> "Groups":
        if self.starts is None:
            return self
        return self._replace(starts=self.starts[episodes.start // self.size : episodes.stop // self.size])

    def episode_count(self, episodes: object, players: Sequence[Any], rules: Rules) -> int:
        count = episode_count(episodes, players, rules, _USUAL_EPISODES)
        if self.starts is not None:
            needed = whole(len(self.starts) * self.size, 1, MAX_EPISODES, "start_positions times group")
            if episodes is not None and count != needed:
                raise InputError(
                    f"{len(self.starts):,} start positions in groups of {self.size:,} make {needed:,} episodes, not "
                    f"{count:,}. Leave out episodes."
                )
            return needed
        if episodes is not None and count % self.size:
            enough = as_option("episodes", self.rounded_up(count))
            raise InputError(f"{count:,} episodes cannot be split into groups of {self.size:,}. Try {enough}.")
        return self.rounded_up(count)

    def description(self) -> dict[str, Any]:
        return {"group": self.size, "shared_luck": self.shared_luck, "start_positions": self.starts is not None}


def read_groups(game: Game[Any], rules: Rules, group: object, shared_luck: object, start_positions: object) -> Groups:
    groups = Groups(whole(group, 1, _LARGEST_GROUP, "group"), flag(shared_luck, "shared_luck"))
    if groups.shared_luck and groups.size == 1:
        raise InputError(f"luck is shared within a group of two or more episodes: add {as_option('group', 8)}")
    if start_positions is None:
        return groups
    return groups._replace(starts=read_start_positions(game, rules, start_positions))
