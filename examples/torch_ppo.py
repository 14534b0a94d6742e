"""PPO in one file, on the Gymnasium vector env: Mysterious Dungeons alone."""

import gymnasium as gym
import torch
from torch import nn
from torch.distributions import Categorical

import dungeon_agents
import dungeon_envs  # noqa: F401 (registers the ids)

ENVS = 256
ROLLOUT = 16
BATCH = 512
EPOCHS = 2
GAMMA = 0.9
LAMBDA = 0.8
CLIP = 0.2


class Agent(nn.Module):
    def __init__(self, inputs, actions):
        super().__init__()
        self.body = nn.Sequential(nn.Linear(inputs, 128), nn.ReLU(), nn.Linear(128, 128), nn.ReLU())
        self.actor = nn.Linear(128, actions)
        self.critic = nn.Linear(128, 1)

    def forward(self, observations, masks):
        hidden = self.body(observations)
        logits = self.actor(hidden).masked_fill(masks == 0, -1e8)
        return Categorical(logits=logits), self.critic(hidden)[:, 0]

    @torch.no_grad()
    def act(self, observations, masks):
        """This method is all that makes it a player."""
        return self(torch.as_tensor(observations), torch.as_tensor(masks))[0].mode


@torch.no_grad()
def collect(envs, agent, observations, masks):
    steps = []
    for _ in range(ROLLOUT):
        policy, values = agent(observations, masks)
        actions = policy.sample()
        seen, rewards, terminated, truncated, info = envs.step(actions)
        going = torch.as_tensor(~(terminated | truncated))
        rewards = torch.tensor(rewards).float()
        steps.append((observations, masks, actions, policy.log_prob(actions), values, rewards, going))
        observations = torch.as_tensor(seen)
        masks = torch.as_tensor(info["action_mask"])
    *batch, values, rewards, going = map(torch.stack, zip(*steps, strict=True))
    advantages = torch.zeros_like(values)
    running = 0
    ahead = agent(observations, masks)[1]
    for step in reversed(range(ROLLOUT)):
        running = rewards[step] + GAMMA * going[step] * (ahead + LAMBDA * running) - values[step]
        advantages[step] = running
        ahead = values[step]
    return [column.flatten(0, 1) for column in (*batch, advantages, advantages + values)], observations, masks


def update(agent, optimiser, rollout):
    for _ in range(EPOCHS):
        for rows in torch.randperm(ENVS * ROLLOUT).split(BATCH):
            observations, masks, actions, old_log_probs, advantages, returns = (column[rows] for column in rollout)
            policy, values = agent(observations, masks)
            ratios = (policy.log_prob(actions) - old_log_probs).exp()
            advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
            gain = torch.minimum(ratios * advantages, ratios.clamp(1 - CLIP, 1 + CLIP) * advantages).mean()
            optimiser.zero_grad()
            (0.5 * (values - returns).square().mean() - gain - 0.01 * policy.entropy().mean()).backward()
            optimiser.step()


def main(steps=150_000):
    torch.manual_seed(0)
    envs = gym.make_vec("MysteriousDungeons-v0", ENVS, autoreset_mode=gym.vector.AutoresetMode.SAME_STEP)
    agent = Agent(envs.single_observation_space.shape[0], int(envs.single_action_space.n))
    optimiser = torch.optim.Adam(agent.parameters(), lr=2e-3)
    seen, info = envs.reset(seed=1)
    observations = torch.as_tensor(seen)
    masks = torch.as_tensor(info["action_mask"])
    for _ in range(steps // (ENVS * ROLLOUT)):
        rollout, observations, masks = collect(envs, agent, observations, masks)
        update(agent, optimiser, rollout)

    trained = dungeon_agents.evaluate("mysterious-dungeons", agent)
    baseline = dungeon_agents.evaluate("mysterious-dungeons", "random")
    print(f"points: {trained.mean:.2f}; random play: {baseline.mean:.2f}")
    return trained, baseline


if __name__ == "__main__":
    main()
