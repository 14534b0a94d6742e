"""The games for language models: prompts, replies, a player, an env, questions, and tasks for Inspect."""
