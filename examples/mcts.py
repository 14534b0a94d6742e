"""Monte Carlo tree search for either game, with the planning API alone."""

import math
import random
from collections import defaultdict

import dungeon_agents
from dungeon_envs import dungeon_dice_v0, mysterious_dungeons_v0


class Node:
    def __init__(self):
        self.visits = 0
        self.total = 0.0
        self.children = defaultdict(Node)

    def upper_bound(self, parent_visits):
        """The UCB1 score."""
        if not self.visits:
            return math.inf
        return self.total / self.visits + math.sqrt(2 * math.log(parent_visits) / self.visits)


class MCTS:
    def __init__(self, game=dungeon_dice_v0, simulations=40):
        self.game = game
        self.simulations = simulations
        self.random = random.Random()

    def seed(self, seed):
        self.random.seed(seed)

    def act(self, observations, masks):
        return [self.search(self.game.from_observation(observation)) for observation in observations]

    def search(self, position):
        root = Node()
        legal = position.legal_actions()
        for _ in range(self.simulations if len(legal) > 1 else 1):
            self.simulate(position.copy().redraw(self.random.getrandbits(63)), root)
        return max(root.children, key=lambda action: (root.children[action].visits, root.children[action].total))

    def simulate(self, position, node):
        path = []
        root = node
        while not position.is_over and (node is root or node.visits):  # down the tree, to a new node
            action = max(position.legal_actions(), key=lambda one: node.children[one].upper_bound(node.visits))
            node = node.children[action]
            path.append((node, position.to_move))
            position.play(action)
            while position.is_chance:
                outcomes, probabilities = zip(*position.chance_outcomes(), strict=True)
                (outcome,) = self.random.choices(outcomes, probabilities)
                position.force(outcome)
                node = node.children[outcome]
                path.append((node, position.to_move))
        while not position.is_over:  # then at random, to the end
            position.play(self.random.choice(position.legal_actions())).draw()
        returns = position.returns()
        for visited, seat in [(root, 0), *path]:
            visited.visits += 1
            visited.total += returns[seat]


def main(episodes=8):
    trained = dungeon_agents.evaluate("mysterious-dungeons", MCTS(mysterious_dungeons_v0, 200), episodes=episodes)
    baseline = dungeon_agents.evaluate("mysterious-dungeons", "random")
    print(f"points: {trained.mean:.2f}; random play: {baseline.mean:.2f}")
    return trained, baseline


if __name__ == "__main__":
    main()
