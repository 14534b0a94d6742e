"""GRPO on a language model with TRL. Each question is one decision of Dungeon Dice, and its reward is exact.

It downloads the model that it is given from Hugging Face, and turns the libraries' usage reports off.
"""

import argparse
import os
import tempfile

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # before they are imported

import numpy as np
import torch
from datasets import Dataset
from transformers import AutoModelForCausalLM, AutoTokenizer, set_seed
from trl import GRPOConfig, GRPOTrainer

from dungeon_agents import text

GAME, MODEL = "dungeon-dice", "HuggingFaceTB/SmolLM2-135M-Instruct"
GROUP, REPLY_TOKENS, BATCH = 4, 24, 8  # a model that reasons needs far longer replies


def questions(count, split, as_chat):
    """TRL takes them as they are, as text to continue. A model that was tuned for chat does better with a message."""
    rows = text.questions(GAME, count, split=split)
    return [row | {"prompt": [{"role": "user", "content": row["prompt"]}]} for row in rows] if as_chat else rows


@torch.no_grad()
def score(model, tokenizer, rows):
    """The reward of the model's likeliest reply to each question."""
    model.eval()
    replies = []
    for start in range(0, len(rows), BATCH):
        prompts = [row["prompt"] for row in rows[start : start + BATCH]]
        if not isinstance(prompts[0], str):
            prompts = tokenizer.apply_chat_template(prompts, tokenize=False, add_generation_prompt=True)
        inputs = tokenizer(prompts, return_tensors="pt", padding=True, padding_side="left").to(model.device)
        tokens = model.generate(**inputs, max_new_tokens=REPLY_TOKENS, do_sample=False, use_cache=True)
        replies += tokenizer.batch_decode(tokens[:, inputs.input_ids.shape[1] :], skip_special_tokens=True)
    return np.array(text.reward(replies, moves=[row["moves"] for row in rows], values=[row["values"] for row in rows]))


def report(when, rewards):
    error = rewards.std(ddof=1) / np.sqrt(len(rewards))
    print(
        f"{when}: mean reward {rewards.mean():.3f} ± {error:.3f}, best moves {np.mean(rewards == 0):.0%}, unreadable "
        f"{np.mean(rewards == -2):.0%}"
    )


def main(model_name=MODEL, steps=200, tests=200, as_chat=False):
    set_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(model_name)
    model = AutoModelForCausalLM.from_pretrained(model_name, dtype=torch.float32)
    test_rows, has_a_gpu = questions(tests, "test", as_chat), torch.cuda.is_available()
    with tempfile.TemporaryDirectory() as folder:
        settings = GRPOConfig(
            folder,
            max_steps=steps,
            learning_rate=2e-5,
            num_generations=GROUP,
            per_device_train_batch_size=GROUP,
            max_completion_length=REPLY_TOKENS,
            use_cpu=not has_a_gpu,
            bf16=has_a_gpu,
            gradient_checkpointing=False,
            logging_steps=1,
            report_to="none",
            save_strategy="no",
        )
        train_rows = Dataset.from_list(questions(2000, "train", as_chat))
        trainer = GRPOTrainer(model, text.reward, settings, train_rows, processing_class=tokenizer)
        report("before", before := score(model, tokenizer, test_rows))
        trainer.train()
    report("after", after := score(model, tokenizer, test_rows))
    return before, after, trainer.state.log_history


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=MODEL)
    parser.add_argument("--steps", type=int, default=200)
    parser.add_argument("--tests", type=int, default=200, help="how many test questions are scored")
    parser.add_argument("--chat", action="store_true", help="give each prompt as a user's message")
    arguments = parser.parse_args()
    main(arguments.model, arguments.steps, arguments.tests, arguments.chat)
