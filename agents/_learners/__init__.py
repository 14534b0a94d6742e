"""The built-in learners, each in a folder of its own. Other code reaches one through `_contracts.registry`."""

# Where each one's `LearnerSupport` is.
LEARNERS = {
    "move-ppo": f"{__name__}.move_ppo.settings:SUPPORT",
    "ppo": f"{__name__}.ppo.settings:SUPPORT",
    "dqn": f"{__name__}.dqn.settings:SUPPORT",
    "pqn": f"{__name__}.pqn.settings:SUPPORT",
    "afterstate-td": f"{__name__}.afterstate_td.settings:SUPPORT",
}
DEFAULT_LEARNER = "move-ppo"  # of a config or a policy file that names none, so it never changes
