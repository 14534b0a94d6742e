"""Teaches a small language model Dungeon Dice with TRL: first from best replies, then by GRPO on its own positions.

It needs `trl` and `peft`. It downloads its model from Hugging Face, and turns the libraries' usage reports off.
"""

import argparse
import json
import os
import random
import tempfile
import time
from collections import Counter
from pathlib import Path

# These must be set before the libraries are imported. The trainers would split a batch over all GPUs that they see.
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ["CUDA_VISIBLE_DEVICES"] = os.environ.get("CUDA_VISIBLE_DEVICES", "0").split(",")[0]

import numpy as np
import torch
from datasets import Dataset
from matplotlib.figure import Figure
from peft import LoraConfig, get_peft_model
from transformers import AutoModelForCausalLM, AutoTokenizer, set_seed
from trl import GRPOConfig, GRPOTrainer, SFTConfig, SFTTrainer

import dungeon_agents
from dungeon_agents import text

GAME = "dungeon-dice"
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
REPLY_TOKENS = 24
PROMPTS_A_STEP = 4
GROUP = 4  # replies to each prompt, in GRPO
TEST_SEED = 2000  # of the test questions and games. Training draws with seeds from 0 up.


class Writer:
    """The model, with LoRA on the top third of its layers. Called with prompts, it writes its likeliest replies."""

    def __init__(self, name=MODEL, chat=False, gpu=False):
        self.tokenizer = AutoTokenizer.from_pretrained(name, padding_side="left")
        self.tokenizer.pad_token = self.tokenizer.pad_token or self.tokenizer.eos_token
        model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.bfloat16 if gpu else torch.float32)
        layers = model.config.num_hidden_layers
        top = rf".*\.({'|'.join(map(str, range(layers * 2 // 3, layers)))})\..*_proj"
        lora = LoraConfig(r=16, lora_alpha=32, target_modules=top, task_type="CAUSAL_LM")
        self.model = get_peft_model(model, lora).to("cuda" if gpu else "cpu")
        self.system = [{"role": "system", "content": text.instructions(GAME)}] if chat else None
        self.gpu = gpu
        self.replies = {}  # games meet many prompts again

    def as_input(self, prompt):
        return [*self.system, {"role": "user", "content": prompt}] if self.system else prompt

    def as_output(self, reply):
        return [{"role": "assistant", "content": reply}] if self.system else reply

    def tokens(self, prompts):
        inputs = list(map(self.as_input, prompts))
        options = {"padding": True, "return_tensors": "pt"}
        if self.system:  # the template has any start token, so the tokeniser must not add another
            return self.tokenizer.apply_chat_template(inputs, add_generation_prompt=True, return_dict=True, **options)
        return self.tokenizer(inputs, **options)

    @torch.no_grad()
    def __call__(self, prompts):
        self.model.eval()
        new = sorted(set(prompts) - set(self.replies), key=lambda prompt: (len(prompt), prompt))  # for less padding
        for start in range(0, len(new), 16):
            batch = new[start : start + 16]
            inputs = self.tokens(batch).to(self.model.device)
            tokens = self.model.generate(**inputs, max_new_tokens=REPLY_TOKENS, do_sample=False, use_cache=True)
            replies = self.tokenizer.batch_decode(tokens[:, inputs.input_ids.shape[1] :], skip_special_tokens=True)
            self.replies |= zip(batch, replies, strict=True)
        return [self.replies[prompt] for prompt in prompts]

    def train(self, trainer_class, config_class, rows, replies_a_prompt, settings, **more):
        """Go through the rows once, and return the trainer's log."""
        rows = [
            row | {"prompt": self.as_input(row["prompt"]), "completion": self.as_output(row["completion"])}
            for row in rows
        ]
        prompts_at_once = PROMPTS_A_STEP if self.gpu else 1  # a processor gains nothing from padded batches
        with tempfile.TemporaryDirectory() as folder:
            config = config_class(
                folder,
                num_train_epochs=1,
                per_device_train_batch_size=prompts_at_once * replies_a_prompt,
                gradient_accumulation_steps=PROMPTS_A_STEP // prompts_at_once,
                use_cpu=not self.gpu,
                bf16=self.gpu,
                activation_checkpointing=False,
                pad_to_multiple_of=None,  # TRL would pad to a multiple of 128 tokens
                logging_steps=1,
                report_to="none",
                save_strategy="no",
                **settings,
            )
            dataset = Dataset.from_list(rows)
            trainer = trainer_class(
                self.model, args=config, train_dataset=dataset, processing_class=self.tokenizer, **more
            )
            trainer.train()
        self.replies.clear()
        return trainer.state.log_history


def imitate(writer, rows):
    """Train on each question's best reply, and return each step's cross-entropy."""
    log = writer.train(SFTTrainer, SFTConfig, rows, 1, {"learning_rate": 1e-3, "warmup_steps": 2})
    return [entry["loss"] for entry in log if "loss" in entry]


def reinforce(writer, rows):
    """Train by GRPO, and return each step's mean reward."""
    settings = {
        "learning_rate": 5e-5,
        "lr_scheduler_type": "constant",
        "num_generations": GROUP,
        "max_completion_length": REPLY_TOKENS,
        "scale_rewards": "none",  # scaling gives a group's only readable reply one advantage, however bad its move
    }
    log = writer.train(GRPOTrainer, GRPOConfig, rows, GROUP, settings, reward_funcs=text.reward)
    return [entry["reward"] for entry in log if "reward" in entry]


def training_questions(count, among, seed, player=None):
    """Draw `among` questions, and pick up to `count` different ones, each by how much its choice matters in play.

    A trainer counts every wrong reply alike, so the costly choices must come more often than the cheap ones.
    """
    rows = {}
    stakes = Counter()
    for row in text.questions(GAME, among, "train", seed, player=player, brief=True):
        rows[row["prompt"]] = row
        stakes[row["prompt"]] += max(row["values"]) - min(row["values"])
    chances = np.array(list(stakes.values())) / stakes.total()
    prompts = np.random.default_rng(seed).choice(list(stakes), min(count, len(rows)), replace=False, p=chances)
    return [rows[prompt] for prompt in prompts]


def lookup_table(seen, tests):
    """Return a player that repeats the best reply to a prompt that it has seen, and its replies to the tests."""
    best = {row["prompt"]: row["kinds"].index("") for row in seen}
    generator = random.Random(0)

    def pick(prompt, moves):
        return best.get(prompt, generator.randrange(len(moves)))

    player = text.chooser(lambda prompts, moves: list(map(pick, prompts, moves)), GAME, brief=True)
    return player, [row["moves"][pick(row["prompt"], row["moves"])] for row in tests]


def measure(name, player, replies, tests, games):
    score = text.score(tests, replies)
    report = dungeon_agents.analyse(GAME, player, "optimal", games=games, seed=TEST_SEED)
    counts = report.replies
    result = {
        "name": name,
        "test": score,
        "games": games,
        "regret": report.total_cost,
        "regret_interval": report.total_cost_interval,
        "kinds": report.kinds,
        "unreadable": (counts["second_tries"] + counts["random_moves"])
        / (counts["decisions"] + counts["second_tries"]),
        "cpu_minutes": time.process_time() / 60,
    }
    low, high = report.total_cost_interval
    print(
        f"{name}: regret {report.total_cost:.3f} ({low:.3f} to {high:.3f}), with {result['unreadable']:.1%} unreadable;"
        f" loss {score.loss:.4f} on test questions, with {score.unreadable:.1%} unreadable",
        flush=True,
    )
    return result


def plot(results, path):
    figure = Figure(figsize=(11, 3.2), layout="constrained")
    supervised, grpo, games = figure.subplots(1, 3)
    for axes, curve in ((supervised, results["cross_entropy"]), (grpo, results["reward"])):
        axes.plot(PROMPTS_A_STEP * np.arange(1, len(curve) + 1), curve)
    supervised.set(title="Supervised training", xlabel="questions", ylabel="cross-entropy of a token", yscale="log")
    grpo.set(title="GRPO", xlabel="questions", ylabel="mean reward of sampled replies")
    for place, stage in enumerate(results["stages"]):
        games.plot(stage["regret_interval"], [place, place], color="C0")
        games.plot(stage["regret"], place, "o", color="C0")
    games.set_yticks(range(len(results["stages"])), [stage["name"] for stage in results["stages"]])
    games.set(title="Games against perfect play", xlabel="regret, with its 95% interval", xlim=(0, None))
    games.invert_yaxis()
    figure.savefig(path, dpi=90)


def main(out, model, chat, gpu, examples, rounds, positions, tests, games):
    out.mkdir(parents=True)
    set_seed(0)
    writer = Writer(model, chat, gpu)
    player = text.player(writer, GAME, brief=True)
    test_rows = text.questions(GAME, tests, "test", TEST_SEED, brief=True)
    prompts = [row["prompt"] for row in test_rows]

    results = {"stages": [], "cross_entropy": [], "reward": []}

    def add_stage(name, player, replies, games):
        results["stages"].append(measure(name, player, replies, test_rows, games))
        (out / "results.json").write_text(json.dumps(results, indent=2))

    add_stage("untrained", player, writer(prompts), max(games // 20, 2))  # fewer games, since each move takes two tries

    seen = training_questions(examples, among=12 * examples, seed=0)
    results["cross_entropy"] = imitate(writer, seen)
    writer.model.save_pretrained(out / "supervised")
    add_stage("supervised", player, writer(prompts), games)

    for seed in range(1, rounds + 1):
        own_positions = training_questions(positions, among=2 * positions, seed=seed, player=player)
        results["reward"] += reinforce(writer, own_positions)
        seen += own_positions
    writer.model.save_pretrained(out / "grpo")
    add_stage("then GRPO", player, writer(prompts), games)

    add_stage("lookup table", *lookup_table(seen, test_rows), games)
    plot(results, out / "curves.png")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default="runs/trl", help="a new folder for the results and the adapters")
    parser.add_argument("--model", default=MODEL, help="a model's name on Hugging Face, or its folder")
    parser.add_argument("--chat", action="store_true", help="send messages, with the rules as a system message")
    parser.add_argument("--gpu", action="store_true", help="train on the first GPU, in bfloat16")
    parser.add_argument("--examples", type=int, default=1200, help="how many questions are imitated")
    parser.add_argument("--rounds", type=int, default=2, help="how often GRPO draws new positions")
    parser.add_argument("--positions", type=int, default=24, help="how many it draws each time")
    parser.add_argument("--tests", type=int, default=200, help="how many test questions are scored")
    parser.add_argument("--games", type=int, default=30, help="how many whole games are judged")
    arguments = parser.parse_args()
    if arguments.out.exists():
        parser.error(f"{arguments.out} exists already")
    main(**vars(arguments))
