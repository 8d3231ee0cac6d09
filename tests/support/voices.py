"""Voice files of each kind, made from any table of style vectors."""

import io

import numpy as np


def table(seed=0):
    """Has a voice's shape and range, but is not one that could speak well."""
    return np.random.default_rng(seed).normal(0, 0.2, (510, 1, 256)).astype("<f4")


def npy(array, **options):
    np.save(file := io.BytesIO(), array, **options)
    return file.getvalue()
