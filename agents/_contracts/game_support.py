"""What a game offers the agents, in one part for each kind of caller."""

from typing import Generic

from dungeon_envs._api import Game

from .game_part import R
from .players import PlayerSupport
from .playing import PlaySupport
from .questions import QuestionSupport
from .solving import SolverSupport
from .training import TrainingSupport
from .words import WordSupport


class GameSupport(Generic[R]):
    """A game passes the class of each part that it overrides."""

    def __init__(
        self,
        game: Game[R],
        *,
        players: type[PlayerSupport[R]] = PlayerSupport,
        solving: type[SolverSupport[R]] = SolverSupport,
        words: type[WordSupport[R]] = WordSupport,
        questions: type[QuestionSupport[R]] = QuestionSupport,
        playing: type[PlaySupport[R]] = PlaySupport,
        training: type[TrainingSupport[R]] = TrainingSupport,
    ) -> None:
        self.game = game
        self.players = players(game)
        self.solving = solving(game)
        self.words = words(game)
        self.questions = questions(game)
        self.playing = playing(game)
        self.training = training(game)
