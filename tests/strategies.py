from helpers import door, tile_set
from hypothesis import strategies as st
from reference_tiles import FIGURES, SIDES, TREASURES

seeds = st.integers(0, 2**32)
items = st.lists(st.sampled_from(TREASURES + FIGURES[:3]), max_size=3)

dice_rules = st.fixed_dictionaries(
    {
        "players": st.integers(1, 4),
        "goal": st.integers(1, 10),
        "challenge_cards": st.integers(0, 4),
        "keeps": st.sampled_from(["choose", "forced"]),
        "guards": st.sampled_from(["matching", "every"]),
        "hot_dice": st.booleans(),
        "max_turns": st.sampled_from([1, 7, 60]),
    }
)


@st.composite
def tiles(draw):
    owners = draw(st.lists(st.sampled_from([0, 1, 1, 1, 1, 2, 3, 4]), min_size=4, max_size=4))
    rooms = ["".join(side for side, owner in zip(SIDES, owners, strict=True) if owner == n) for n in range(1, 5)]
    return {sides: draw(items) for sides in rooms if sides}


@st.composite
def tile_sets(draw, shapes=((1, 1), (1, 4), (3, 1), (2, 3), (3, 3), (4, 4), (8, 8), (2, 32))):
    rows, columns = draw(st.sampled_from(shapes))
    wall = [(0, c, "N") for c in range(columns)] + [(rows - 1, c, "S") for c in range(columns)]
    wall += [(r, 0, "W") for r in range(rows)] + [(r, columns - 1, "E") for r in range(rows)]
    doors = draw(st.lists(st.sampled_from(wall), min_size=3, max_size=10, unique=True))
    entrances = draw(st.integers(1, 3))
    kinds = draw(st.lists(tiles(), min_size=3, max_size=9))
    pile = [kinds[number % len(kinds)] for number in range(rows * columns + draw(st.integers(0, 2)))]
    rim = [door(*place, *draw(items)) for place in doors[entrances:]]
    return tile_set(rows, columns, pile, [door(*place) for place in doors[:entrances]], rim)
