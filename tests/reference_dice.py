"""Dungeon Dice, slowly and plainly, with nothing from the product."""

from collections import Counter
from itertools import combinations

GUARD = 5


def worth(wall):
    counts = sorted(Counter(wall).values())
    if counts == [1] * 6:
        return 3
    if counts == [2, 2, 2]:
        return 1
    return sum({3: 1, 4: 2, 5: 3, 6: 4}.get(wall.count(tool), 0) for tool in range(5))


class Dice:
    def __init__(self, faces, players, goal, challenge_cards, keeps, guards, hot_dice, max_turns):
        self.faces, self.players, self.goal, self.price = iter(faces), players, goal, challenge_cards
        self.forced, self.every, self.hot, self.max_turns = keeps == "forced", guards == "every", hot_dice, max_turns
        self.cards, self.to_move, self.turns, self.ending = [0] * players, 0, 1, None
        self.wall, self.roll, self.carried, self.victim = [], None, 0, None

    def throw(self, dice):
        return [next(self.faces) for _ in range(dice)]

    def matching(self):
        if len(set(self.roll)) == 6:
            return set(self.roll)
        found = {face for face in self.roll if (self.roll + self.wall).count(face) >= 2}
        return found | ({GUARD} & set(self.roll) if self.every else set())

    def moving(self, tools):
        return [face for face in self.roll if face in tools or (face == GUARD and GUARD in self.matching())]

    def legal(self):
        if self.roll is None:
            steps = [
                n for n in range(1, self.players) if 0 < self.price <= self.cards[(self.to_move + n) % self.players]
            ]
            if self.victim is None:
                return [0] + [63 + n for n in steps]
            return [32] + [63 + n for n in steps if (self.to_move + n) % self.players == self.victim]
        tools, actions = sorted(self.matching() - {GUARD}), []
        sizes = [len(tools)] if self.forced or len(set(self.roll)) == 6 else range(len(tools) + 1)
        for kept in (kept for size in sizes for kept in combinations(tools, size) if self.moving(kept)):
            code = sum(2**tool for tool in kept)
            actions += [32 + code] + [code] * (self.hot or len(self.wall + self.moving(kept)) < 6)
        return sorted(actions)

    def end_turn(self):
        self.wall, self.roll, self.carried, self.victim = [], None, 0, None
        if self.cards[self.to_move] >= self.goal:
            self.ending = "escape"
        elif self.turns == self.max_turns:
            self.ending = "truncated"
        else:
            self.to_move, self.turns = (self.to_move + 1) % self.players, self.turns + 1

    def challenge(self, victim):
        aside = 0
        for _ in range(3):
            aside += self.throw(6 - aside).count(GUARD)
            if aside >= 3:
                self.cards[victim] -= self.price
                self.carried, self.victim = self.carried + self.price, victim
                return
        self.cards[victim] += self.carried
        self.end_turn()

    def step(self, action):
        if action >= 64:
            return self.challenge((self.to_move + action - 63) % self.players)
        if self.roll is not None:
            self.wall += self.moving([tool for tool in range(5) if action & 2**tool])
        if action >= 32:
            self.cards[self.to_move] += self.carried + worth(self.wall)
            return self.end_turn()
        if len(self.wall) == 6:
            self.carried, self.wall = self.carried + worth(self.wall), []
        self.roll = self.throw(6 - len(self.wall))
        if not self.matching() or (self.wall + self.moving([])).count(GUARD) >= 3:
            self.end_turn()

    def view(self):
        return {
            "to_move": self.to_move,
            "cards": self.cards,
            "wall": [self.wall.count(face) for face in range(6)],
            "roll": self.roll and [self.roll.count(face) for face in range(6)],
            "at_stake": self.carried + worth(self.wall),
            "turns": self.turns,
        }
