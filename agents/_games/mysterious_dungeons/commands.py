"""`dungeon tiles`. Like all commands, these import their code only when they run."""

from typing import Annotated

import typer

from ..._common.command_parts import command_group, option, switch

tiles = command_group("Write, validate and draw tile sets.")
Text = str | None
SetName = Annotated[str, typer.Argument(help='A tile set file, "standard" or "small".')]
Seed = Annotated[Text, option("The same seed gives the same set.")]


@tiles.command()
def generate(
    seed: Seed = None,
    test: Annotated[bool, switch("--test", "Take it from the range that training never sees.")] = False,
    board: Annotated[str, option("Rows by columns, from 2x2 to 8x8.", "SIZE")] = "4x4",
    difficulty: Annotated[
        str, option('"normal", or "hard" for about as many figures as treasures.', "NAME")
    ] = "normal",
    out: Annotated[Text, option("The file to write, instead of printing it.", "FILE")] = None,
) -> None:
    """Write a generated tile set."""
    from .tile_sets import generate

    text = generate(out, seed=seed or 0, test=test, board=board, difficulty=difficulty)  # type: ignore[arg-type]
    if out is None:
        print(text, end="")
    else:
        print(f"Wrote {out}")


@tiles.command()
def check(tile_set: SetName) -> None:
    """Validate a tile set."""
    from .tile_sets import check

    found = check(tile_set)
    size = f"{found['rows']} by {found['columns']}, {found['tiles']} tiles"
    print(f"{found['name']} is valid: {size}, {found['ceiling']:.1f} treasures in a deal.")


@tiles.command()
def show(
    tile_set: SetName = "standard", out: Annotated[Text, option("Also draw it into a PNG.", "FILE")] = None
) -> None:
    """Show a tile set."""
    from .tile_sets import show

    print(show(tile_set, out))
    if out:
        print(f"Wrote {out}")
