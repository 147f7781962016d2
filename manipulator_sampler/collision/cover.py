"""A few balls that together contain a surface and stand out from it as little as they can."""

import numpy as np
from scipy import ndimage
from scipy.spatial.distance import cdist

from priorplan_core.arrays import Bools, Floats, Ints

GRID = 40  # voxels along the longest side
SAMPLES = 1500
CANDIDATES = 1200
MAX_BALLS = 24
REFINEMENTS = 12
CHUNK = 20_000  # patches at once; a CAD mesh's long slivers make millions


def fit_balls(triangles: Floats, overhang: float) -> Floats:
    """Return balls (n, 5) as centre, radius and overhang [m], such that each triangle (m, 3, 3) is covered.

    They stand out by about `overhang`, or by more if that would take over `MAX_BALLS`.
    """
    pitch = max(float(np.ptp(triangles.reshape(-1, 3), axis=0).max()), 1e-6) / GRID
    patches = _subdivided(triangles, 1.5 * pitch)
    points = patches.mean(axis=1)
    inside, is_outer = _interior(patches, pitch)
    surface = _one_a_voxel(points[is_outer], pitch)

    random = np.random.default_rng(0)
    samples = random.permutation(_one_a_voxel(points, pitch))[:SAMPLES]
    inside = random.permutation(inside)[: 4 * CANDIDATES]
    depth = np.concatenate(
        [cdist(some, surface).min(axis=1) for some in np.array_split(inside, 16) if len(some)]
    )
    # Deep points make the best centres, but thin features need shallow ones.
    drawn = np.argsort(random.exponential(size=len(inside)) / (depth + 0.1 * pitch) ** 2)[:CANDIDATES]
    candidates, depth = inside[drawn], depth[drawn]
    excess = cdist(candidates, samples) - depth[:, None]  # the overhang with which a ball reaches a sample

    while (chosen := _greedy_cover(excess, overhang)) is None:
        overhang *= 1.25
    return _containing(patches, candidates[chosen], depth[chosen])


def _one_a_voxel(points: Floats, pitch: float) -> Floats:
    return points[np.unique(np.floor(points / pitch) @ [1, 2**10, 2**20], return_index=True)[1]]


def _subdivided(triangles: Floats, longest: float) -> Floats:
    done = []
    while len(triangles):
        sides = np.linalg.norm(triangles - np.roll(triangles, -1, axis=1), axis=2)
        small = sides.max(axis=1) <= longest
        done.append(triangles[small])
        order = (sides[~small].argmax(axis=1)[:, None] + np.arange(3)) % 3
        a, b, c = np.take_along_axis(triangles[~small], order[:, :, None], axis=1).swapaxes(0, 1)
        triangles = np.concatenate([np.stack([a, (a + b) / 2, c], 1), np.stack([(a + b) / 2, b, c], 1)])
    return np.concatenate(done)


def _interior(patches: Floats, pitch: float) -> tuple[Floats, Bools]:
    """Return points inside the surface, and which patches face outward. Stray faces do no harm."""
    corner = patches.min(axis=(0, 1)) - 2.5 * pitch
    points = patches.mean(axis=1)
    cells = tuple(((points - corner) / pitch).astype(np.int64).T)
    shell = np.zeros((GRID + 6,) * 3, dtype=bool)
    shell[cells] = True
    shell[tuple(((patches.reshape(-1, 3) - corner) / pitch).astype(np.int64).T)] = True
    solid = ndimage.binary_fill_holes(shell)
    is_outer = ~ndimage.binary_erosion(solid, np.ones((3, 3, 3)))[cells]
    deep = corner + (np.argwhere(solid & ~shell) + 0.5) * pitch
    thin = ~ndimage.binary_dilation(solid & ~shell, iterations=2)[cells]
    return np.concatenate([deep, np.random.default_rng(0).permutation(points[thin])[:CANDIDATES]]), is_outer


def _greedy_cover(excess: Floats, overhang: float) -> Ints | None:
    """Choose few rows such that every column has an entry within `overhang`; None if it takes too many."""
    covers = (excess <= overhang).astype(np.float32)
    rarity = 1 / np.maximum(covers.sum(axis=0), 1)
    chosen: list[int] = []
    while (left := excess[chosen].min(axis=0, initial=np.inf) > overhang).any():
        gains = covers @ (left * rarity)
        if gains.max() == 0 or len(chosen) == MAX_BALLS:
            return None
        chosen.append(int(gains.argmax()))
    best = _improved(excess, chosen)
    while len(best) > 1:
        without = [best[:index] + best[index + 1 :] for index in range(len(best))]
        fewer = _improved(excess, min(without, key=lambda rows: _penalty(excess[rows].min(axis=0))))
        if excess[fewer].min(axis=0).max() > overhang:
            break
        best = fewer
    return np.array(best)


def _penalty(excess: Floats) -> Floats:
    squared = excess * excess
    return np.asarray(((squared * squared) ** 2).sum(axis=-1))


def _improved(excess: Floats, chosen: list[int]) -> list[int]:
    """Move each ball, in turn, to the candidate that best serves the samples that are its own."""
    for _ in range(REFINEMENTS):
        owner = excess[chosen].argmin(axis=0)
        moved = [
            int(_penalty(excess[:, owner == index]).argmin()) if (owner == index).any() else row
            for index, row in enumerate(chosen)
        ]
        if moved == chosen:
            break
        chosen = moved
    return chosen


def _containing(patches: Floats, centres: Floats, depth: Floats) -> Floats:
    """Give each patch wholly to one ball. That makes the cover exact, whatever the fit was like."""
    radii = np.full(len(centres), -np.inf)
    for chunk in np.array_split(patches, 1 + len(patches) // CHUNK):
        reach = np.max([cdist(chunk[:, corner], centres) for corner in range(3)], axis=0)
        owner = (reach - depth).argmin(axis=1)
        np.maximum.at(radii, owner, reach[np.arange(len(chunk)), owner])
    return np.column_stack([centres, radii, np.maximum(radii - depth, 0)])[radii >= 0]
