"""TorchRL's PPO on the PettingZoo Parallel env: five players of Mysterious Dungeons share one policy."""

import torch
from tensordict.nn import TensorDictModule
from torchrl.envs.libs.pettingzoo import PettingZooWrapper
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor
from torchrl.objectives import ClipPPOLoss, ValueEstimators

import dungeon_agents
from dungeon_envs import mysterious_dungeons_v0

SEATS = 5
ROLLOUT = 256
SEEN = ("player", "observation", "observation")
MASK = ("player", "action_mask")
ACTION = ("player", "action")


class Player:
    def __init__(self, network):
        self.network = network

    @torch.no_grad()
    def act(self, observations, masks):
        return self.network(torch.as_tensor(observations)).masked_fill(~torch.as_tensor(masks), -torch.inf).argmax(1)


def main(steps=5120):
    torch.manual_seed(0)
    game = mysterious_dungeons_v0.parallel_env(players=SEATS, reward="score", on_illegal="raise")
    env = PettingZooWrapper(game, categorical_actions=True)
    env.set_seed(1)
    inputs = game.state_space.shape[0]
    actions = int(game.action_space("player_0").n)
    network = MLP(inputs, actions, num_cells=[64], activation_class=torch.nn.ReLU)
    values = MLP(inputs, 1, num_cells=[64], activation_class=torch.nn.ReLU)
    actor = ProbabilisticActor(
        TensorDictModule(network, [SEEN], [("player", "logits")]),
        in_keys={"logits": ("player", "logits"), "mask": MASK},
        out_keys=[ACTION],
        distribution_class=MaskedCategorical,
        return_log_prob=True,
    )
    loss = ClipPPOLoss(actor, TensorDictModule(values, [SEEN], [("player", "value")]), entropy_coeff=0.005)
    keys = {name: ("player", name) for name in ("reward", "done", "terminated", "value", "advantage", "value_target")}
    loss.set_keys(action=ACTION, **keys)
    loss.make_value_estimator(ValueEstimators.GAE, gamma=0.7, lmbda=0.8)
    optimiser = torch.optim.Adam(loss.parameters(), lr=1e-3)
    for _ in range(steps // ROLLOUT):
        with torch.no_grad():
            rollout = env.rollout(ROLLOUT, actor, break_when_any_done=False)
            loss.value_estimator(rollout)
        for rows in torch.cat([torch.randperm(ROLLOUT) for _ in range(3)]).split(64):
            parts = loss(rollout[rows])
            optimiser.zero_grad()
            (parts["loss_objective"] + parts["loss_critic"] + parts["loss_entropy"]).backward()
            optimiser.step()

    table = {"against": "random", "players": SEATS, "episodes": 4000}
    trained = dungeon_agents.evaluate("mysterious-dungeons", Player(network), **table)
    baseline = dungeon_agents.evaluate("mysterious-dungeons", "random", **table)
    print(f"win rate against four random players: {trained.mean:.3f}; random play: {baseline.mean:.3f}")
    return trained, baseline


if __name__ == "__main__":
    main()
