"""What training, the suite and the benchmark need of a game."""

from collections.abc import Sequence

from .benchmarks import Benchmarks
from .game_part import GamePart, R
from .tasks import Task


class TrainingSupport(GamePart[R]):
    def training_rules(self, rules: R) -> R:
        """The rules to train under for a test under these."""
        return rules

    def test_rules(self, rules: R) -> R:
        """The rules to test under after training under these."""
        return rules

    def suite_tasks(self) -> Sequence[Task]:
        return ()

    def compile_for_training(self) -> None:
        """Run the game's own kernels that a learning curve needs, on something tiny."""

    def benchmarks(self) -> Benchmarks | None:
        return None
