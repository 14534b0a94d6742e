"""A Gymnasium env whose observations are prompts, and whose actions are replies."""

import os
from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np

from dungeon_envs import Position
from dungeon_envs._api import Env, Game, InputError, Rules, find_game, flag, is_list, normalised

from .._contracts.registry import support_for
from .._contracts.solving import NotExact
from .._evaluation.matches import as_list, match_rules
from .._evaluation.mistakes import losses_of
from .._players.loading import named_opponent
from .judging import Referee, kinds_of, worst_action
from .prompts import Decision
from .replies import Unreadable
from .spaces import AnyText


class TextEnv(gymnasium.Env[str, str]):
    """A game whose observations are prompts, and whose actions are replies. `text.env` makes one."""

    def __init__(self, inner: Env, game: Game[Any], referee: Referee | None, *, pays_loss: bool, brief: bool) -> None:
        self._inner = inner
        self._game = game
        self._referee = referee
        self._pays_loss = pays_loss
        self._is_brief = brief
        self._needs_reset = True
        self.metadata = inner.metadata
        self.render_mode = inner.render_mode
        self.observation_space = AnyText()
        self.action_space = AnyText()

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[str, dict[str, Any]]:
        """Begin a game, and play on to its first choice.

        Args:
            seed: Fixes the seat and the luck, so that games with one seed have the same opening.
            options: Those of the game's own env.

        Returns:
            The first prompt, and an info with `seat`, `moves` and any `values`. A game can end before its first
            choice. Then `moves` is empty, and any reply ends it.
        """
        super().reset(seed=seed)
        observation, info = self._inner.reset(seed=seed, options=options)
        self._seat = info["seat"]
        self._unpaid = 0.0
        self._terminated = self._truncated = self._is_second_try = self._needs_reset = False
        self._look_at(observation)
        self._play_forced_moves()
        return self._decision.prompt, self._info()

    def step(self, action: str) -> tuple[str, float, bool, bool, dict[str, Any]]:
        """Play the move that a reply names, and then any forced moves.

        An unreadable reply gets its prompt again, with the reason. After a second one, the worst move is played, or a
        random move where the values are not known.

        Args:
            action: The reply.

        Returns:
            The next prompt, the reward, whether the game has ended, whether `max_turns` has cut it off, and an info.
            The info has `seat`, the next prompt's `moves`, `unreadable`, and `random_move`, which says that a move was
            played in the model's place. Where they are known, it also has the next prompt's `values`, and the `loss`
            and the kind of `mistake` of the move that was played.
        """
        self._require_a_game()
        info: dict[str, Any] = {"unreadable": False, "random_move": False}
        if not self._is_over:  # a game can end before its first choice
            try:
                move = self._decision.read(action)
            except Unreadable as refusal:
                info = {"unreadable": True, "random_move": self._is_second_try}
                if not self._is_second_try:
                    self._is_second_try = True
                    return self._decision.second_prompt(refusal), 0.0, False, False, info | self._info()
                move = worst_action(self._decision.actions, self._values, self.np_random)
            if self._values is not None:
                info["loss"] = self._loss_of(move)
                (info["mistake"],) = kinds_of(self._game, self._decision.observation, [move], self._values)
            self._play(move)
            self._play_forced_moves()
        reward, self._unpaid = self._unpaid, 0.0
        self._is_second_try = False
        self._needs_reset = self._is_over
        return self._decision.prompt, reward, self._terminated, self._truncated, info | self._info()

    def give_up(self) -> float:
        """End the game. Call it for a rollout that stops early, which would otherwise escape its later losses.

        Returns:
            The last reward: the worst result less the position's best value. The worst result is a lost game, the
            forfeit score, or `max_turns` for a lone dice player.

        Raises:
            ValueError: The env was not made with `reward="loss"`.
        """
        reward = -self.cost_of_giving_up()
        self._needs_reset = True
        return reward

    def cost_of_giving_up(self) -> float:
        """Return what `give_up` would cost now, and leave the game as it is."""
        if not self._pays_loss:
            raise InputError('giving up needs an env that was made with reward="loss"')
        self._require_a_game()
        if self._is_over:  # before its first choice
            return -self._unpaid
        return self._gap_to_the_worst(self.position(seed=0), self._decision.actions)

    def position(self, *, seed: int | None = None) -> Position:
        """Return a copy of the game in play. `seed` fixes the luck to come in that copy."""
        position: Position = self._inner.position(seed=seed)
        return position

    def render(self) -> Any:
        return self._inner.render()

    def close(self) -> None:
        self._inner.close()

    @property
    def _is_over(self) -> bool:
        return self._terminated or self._truncated

    def _require_a_game(self) -> None:
        if self._needs_reset:
            raise gymnasium.error.ResetNeeded("no game is in progress: call reset() first")

    def _info(self) -> dict[str, Any]:
        info = {"seat": self._seat, "moves": list(self._decision.moves)}
        if self._values is not None:
            info["values"] = self._values[self._decision.actions].tolist()
        return info

    def _look_at(self, observation: Any) -> None:
        self._decision = Decision(self._game, observation, brief=self._is_brief)
        if not self._referee:
            self._values = None
        elif self._decision.actions:
            self._values = self._referee.action_values(observation)
        else:
            self._values = np.empty(0)

    def _loss_of(self, action: int) -> float:
        assert self._values is not None
        return float(losses_of(self._values[None], np.array([action]))[0])

    def _gap_to_the_worst(self, position: Position, actions: list[int]) -> float:
        """Count from the best of some actions."""
        assert self._referee
        assert self._values is not None
        return self._referee.cost_of_giving_up(position, float(self._values[actions].max()))

    def _play(self, action: int) -> None:
        is_judged = self._pays_loss and bool(self._decision.actions)
        before = self.position(seed=0) if is_judged else None
        observation, reward, self._terminated, self._truncated, _ = self._inner.step(action)
        if not self._pays_loss:
            self._unpaid += reward
        elif before is not None:
            self._unpaid -= self._loss_of(action)
            if self._truncated:  # running out of turns is giving up, after the last move
                self._unpaid -= self._gap_to_the_worst(before, [action])
        self._look_at(observation)

    def _play_forced_moves(self) -> None:
        while not self._decision.has_a_choice and not self._is_over:
            self._play(self._decision.forced_action)


def lineup_for(game: Game[Any], options: Mapping[str, Any], against: Any) -> tuple[Rules, Any]:
    """Return the rules, and the opponents: `against`, or else solved play where there is any."""
    if against is not None:
        return match_rules(game, options, against, None), against
    rules = game.read_rules(options)
    support = support_for(game)
    has_solved_rivals = rules.players > 1 and support.questions.knows_every_position(rules)
    return rules, support.players.solved_player if has_solved_rivals else "heuristic"


def env(
    game: str,
    *,
    opponents: Any = "heuristic",
    seat: int | None = None,
    reward: str | None = None,
    render_mode: str | None = None,
    values: bool = True,
    brief: bool = False,
    **rules: Any,
) -> TextEnv:
    """Make a Gymnasium env whose observations are prompts, and whose actions are replies.

    A move's loss is what it gives away against the best response to the opponents. It is known for dice that can be
    solved, and for a lone tile player on a small set or in the last five rounds.

    Args:
        game: The game's name.
        opponents: A player or its name for all the other seats, or a list with one for each.
        seat: The model's seat. By default it is drawn for each game.
        reward: A reward of the game's own env, or "loss". With "loss", each step pays minus its move's loss, and a
            game that `max_turns` cuts off also pays as for `give_up`.
        render_mode: As for the game's own env.
        values: False spares solving the game, and leaves the losses and the values out of each info.
        brief: Leave the rules and how to answer out of each prompt.
        **rules: The game's options.

    Returns:
        The env.

    Raises:
        ValueError: The reward is "loss", and some losses are not known under these rules or opponents.
    """
    found = find_game(game)
    checked = found.read_rules(rules, beside=env)
    players = [
        named_opponent(os.fspath(one), found, checked) if isinstance(one, str | os.PathLike) else one
        for one in as_list(opponents)
    ]
    lineup = list(players) if is_list(opponents) or not players else players[0]
    pays_loss = isinstance(reward, str) and normalised(reward) == "loss"
    inner_reward = None if pays_loss else reward
    inner = Env(game, opponents=lineup, seat=seat, reward=inner_reward, render_mode=render_mode, **rules)
    rivals = players if checked.players > 1 else []
    referee = Referee(found, checked, rivals) if flag(values, "values") else None
    if pays_loss and not referee:
        raise InputError('reward="loss" needs the values that values=False leaves out')
    if pays_loss and referee and not referee.knows_every_position():
        raise NotExact(
            'reward="loss" needs the exact loss of every move, and some are not known under these rules and opponents. '
            "It takes a game that can be solved, and opponents that neither search nor are language models."
        )
    return TextEnv(inner, found, referee, pays_loss=pays_loss, brief=flag(brief, "brief"))
