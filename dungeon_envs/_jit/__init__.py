"""Compiling with Numba. Every use of Numba and llvmlite, and so of their internals, is in this folder."""
