"""Which shipped policy fits which tile set and variant."""


def tile_policy(standard: bool, step_by_step: bool, players: int = 1) -> str:
    if not standard:
        return "tiles-generated-step-by-step" if step_by_step else "tiles-generated"
    return "tiles-step-by-step" if step_by_step else "tiles-solo" if players == 1 else "tiles-duel"
