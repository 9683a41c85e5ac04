"""How much fine detail two thumbnails share, once one is laid exactly on the other."""

import cv2
import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats
from featcomb_app.duplicates.fingerprints import SIDE, smoothed
from featcomb_app.duplicates.poses import FLIPS, cell_centres, pose
from featcomb_app.duplicates.warping import CONTRAST, align

#: For each image, its three levels of detail in one row.
Details = NDArray[np.int8]

#: The side of each level, the most steps taken on it, and the correlation that a pair needs to go on.
LEVELS = ((SIDE // 4, 6, 0.35), (SIDE // 2, 6, 0.45), (SIDE, 2, 0.0))
#: Detail under this many gray levels is mostly rounding.
FAINT = 0.15
#: What unrelated detail may share, and two different pieces of one regular pattern.
CHANCE, PATTERN_SIMILARITY = 0.05, 0.75


def details(gray: Floats) -> Details:
    """Band-passed thumbnails of even contrast, so that neither lighting nor a few strong edges count."""
    levels = []
    for side, _, _ in LEVELS:
        image = gray if side == SIDE else smoothed(gray, side, 0.6)
        band = image - smoothed(image, side, 1.0 if side == SIDE else 1.5)
        band *= CONTRAST / np.sqrt(smoothed(band**2, side, 2.0) + FAINT**2)
        levels.append(np.rint(band.clip(-127, 127)).astype(np.int8).reshape(len(gray), side**2))
    return np.hstack(levels)


def shared_detail(fixed: Details, moving: Details, poses: Floats, *, first_level: int = 0) -> Floats:
    """For each two rows, from about 0 for unrelated images to nearly 1. ``poses`` are refined in place.

    A pair whose coarse shapes differ gets 0 at once.
    """
    alive, shares = np.arange(len(poses)), np.zeros(len(poses), np.float32)
    start = sum(side**2 for side, _, _ in LEVELS[:first_level])
    for side, steps, least in LEVELS[first_level:]:
        level = slice(start, start + side**2)
        one, other = (images[alive, level].reshape(-1, side, side) for images in (fixed, moving))
        refined, scores = poses[alive], np.empty(len(alive), np.float32)
        room, words = np.zeros((4, side, side), np.float32), np.zeros((2, side**2), np.int32)
        rooms = room, room[1:].reshape(3, -1), words, np.empty((6, 7))
        align(one, other, refined, steps, side == SIDE, scores, cell_centres(side), *rooms)
        poses[alive], shares[alive] = refined, scores * (side == SIDE)
        alive, start = alive[scores >= least], level.stop
    return shares


def self_similarity(images: Details) -> Floats:
    """The most that each image shares with itself when flipped, or slid along a pattern that repeats."""
    slides = [_repeat(image.reshape(SIDE, SIDE)) for image in images[:, -(SIDE**2) :].astype(np.float32)]
    # A fine pattern leaves nothing to align at the coarse levels.
    slid = shared_detail(images, images, np.array(slides, np.float32).reshape(-1, 3, 3), first_level=-1)
    flipped = np.zeros(len(images), np.float32)
    for flip in FLIPS[1:]:
        poses = np.tile(flip, (len(images), 1, 1))
        shares = shared_detail(images, images, poses)
        came_back = np.abs(poses - pose()).max(axis=(1, 2)) < 0.25
        flipped = np.maximum(flipped, np.where(came_back, 0, shares))
    # Repeats fall between pixels, so another piece of a pattern can fit far better than any slide does.
    return np.maximum(flipped, np.minimum(flipped + 2 * (slid - CHANCE), PATTERN_SIMILARITY))


def _repeat(image: Floats, nearest: int = 5, farthest: int = SIDE // 3) -> Floats:
    """The slide at the highest peak of the autocorrelation, away from its middle."""
    spectrum = cv2.dft(image)
    echoes = cv2.idft(cv2.mulSpectrums(spectrum, spectrum, 0, conjB=True))
    echoes = echoes[:farthest, np.arange(-farthest, farthest)]
    echoes[:nearest, farthest - nearest + 1 : farthest + nearest] = -np.inf
    down, across = divmod(int(echoes.argmax()), 2 * farthest)
    return pose(across=2 * (across - farthest) / SIDE, down=2 * down / SIDE)
