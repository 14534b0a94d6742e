"""The seed with which an env's `reset` plays a given deal.

`reset` hashes its seed with NumPy's `SeedSequence`, whose output NumPy keeps the same in every release. It hashes the
seed's four 32-bit words into a pool, mixes each word of the pool into each other, and hashes the pool's words again on
their way out. Each step can be undone. The constants have NumPy's names.
"""

import itertools

_WORD, _POOL_SIZE = 2**32, 4
_INIT_A, _MULT_A, _INIT_B, _MULT_B = 0x43B0D7E5, 0x931E8875, 0x8B51F9DD, 0x58F38DED
_MIX_MULT_L, _MIX_MULT_R = 0xCA01F9DD, 0x4973F715
_MIXES = list(itertools.permutations(range(_POOL_SIZE), 2))  # from which word into which
# The nth hash takes the keys n and n + 1.
_KEYS_IN = [_INIT_A * _MULT_A**n % _WORD for n in range(_POOL_SIZE + len(_MIXES) + 1)]
_KEYS_OUT = [_INIT_B * _MULT_B**n % _WORD for n in range(_POOL_SIZE + 1)]


def _folded(word: int) -> int:
    """It is its own inverse."""
    return word ^ (word >> 16)


def _divided(word: int, factor: int) -> int:
    return word * pow(factor, -1, _WORD) % _WORD


def _hashed(word: int, keys: list[int], n: int) -> int:
    return _folded((word ^ keys[n]) * keys[n + 1] % _WORD)


def _unhashed(word: int, keys: list[int], n: int) -> int:
    return _divided(_folded(word), keys[n + 1]) ^ keys[n]


def seed_of(deal: int) -> int:
    """A seed of 128 bits for which `deal_seeds(seed, 1)` is `[deal]`."""
    pool = [_unhashed(word, _KEYS_OUT, n) for n, word in enumerate([deal % _WORD, deal // _WORD, 0, 0])]
    for n, (source, target) in reversed(list(enumerate(_MIXES, _POOL_SIZE))):
        mixed_in = _MIX_MULT_R * _hashed(pool[source], _KEYS_IN, n)
        pool[target] = _divided(_folded(pool[target]) + mixed_in, _MIX_MULT_L)
    return sum(_unhashed(word, _KEYS_IN, n) << (32 * n) for n, word in enumerate(pool))
