"""Poses between the steps of a motion, so that whatever turns keeps its size and shape.

Kernels blend neighbouring matrices linearly. That is quick, and the poses' own bounds then hold the
whole sweep, but it cuts the corner of every turn. So steps are split until the corner is too small
to see. As in Cycles, each matrix is taken apart into a stretch, a rotation and a translation
(Shoemake and Duff 1992): the rotation follows the shortest arc, and the other two straight lines.
"""

import math

import numpy as np

MAX_POSES = 1 << 22  # For all movers together: 256 MB in the kernels' table.
_FLAT = 1e-6  # A matrix whose unit axes span less volume than this has no rotation to speak of.
_SQUARE = 1e-4  # Unit axes whose dot products are under this are at right angles.


def split_turns(motion: np.ndarray, max_turn_rad: float) -> np.ndarray:
    """Takes finite (movers, steps, 3 or 4, 4) matrices, and returns (movers, poses, 3, 4)."""
    motion = motion[..., :3, :]
    movers, steps = motion.shape[:2]
    axes, angles = _turns(motion[..., :3].astype(np.float64))
    affordable = MAX_POSES // max(movers * (steps - 1), 1)
    pieces = min(math.ceil(angles.max(initial=0) / max_turn_rad), affordable)
    if pieces <= 1:
        return motion

    before, after = motion[:, :-1], motion[:, 1:]
    poses = np.empty((movers, (steps - 1) * pieces + 1, 3, 4), motion.dtype)
    poses[:, ::pieces] = motion
    for piece in range(1, pieces):
        share = piece / pieces
        # With both ends turned to this moment's rotation, only their stretches differ.
        turned_on = _rotations(axes, angles * share) @ before[..., :3]
        turned_back = _rotations(axes, angles * (share - 1)) @ after[..., :3]
        poses[:, piece::pieces, :, :3] = turned_on * (1 - share) + turned_back * share
        poses[:, piece::pieces, :, 3] = before[..., 3] + (after[..., 3] - before[..., 3]) * share
    return poses


def _turns(linear: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The axis and angle from each step to the next; 0 if one is flat or mirrors the other."""
    frames = linear / np.linalg.norm(linear, axis=-2, keepdims=True).clip(1e-300)
    volumes = np.linalg.det(frames)
    is_sheared = (abs(frames.swapaxes(-1, -2) @ frames - np.eye(3)) > _SQUARE).any(axis=(-1, -2))
    left, _, right = np.linalg.svd(linear[is_sheared])
    frames[is_sheared] = left @ right

    handedness = np.sign(volumes) * (abs(volumes) > _FLAT)
    turns = frames[:, 1:] @ frames[:, :-1].swapaxes(-1, -2)
    turns[handedness[:, 1:] * handedness[:, :-1] <= 0] = np.eye(3)
    quaternions = _quaternions(turns)
    sines = np.linalg.norm(quaternions[..., :3], axis=-1, keepdims=True)
    angles = 2 * np.arctan2(sines[..., 0], quaternions[..., 3])
    return quaternions[..., :3] / sines.clip(1e-300), angles


def _quaternions(rotations: np.ndarray) -> np.ndarray:
    """As (x, y, z, w) with w >= 0, and not of unit length (Shepperd 1978)."""
    transposed = rotations.swapaxes(-1, -2)
    trace = np.trace(rotations, axis1=-2, axis2=-1)
    # Each row of this is a multiple of the quaternion. The largest has the least rounding error.
    products = np.empty((*trace.shape, 4, 4))
    products[..., :3, :3] = rotations + transposed + (1 - trace)[..., None, None] * np.eye(3)
    skew = (rotations - transposed)[..., [2, 0, 1], [1, 2, 0]]
    products[..., 3, :3] = products[..., :3, 3] = skew
    products[..., 3, 3] = 1 + trace
    largest = np.diagonal(products, axis1=-2, axis2=-1).argmax(axis=-1)
    quaternions = np.take_along_axis(products, largest[..., None, None], axis=-2)[..., 0, :]
    return np.where(quaternions[..., 3:] < 0, -quaternions, quaternions)


def _rotations(axes: np.ndarray, angles: np.ndarray) -> np.ndarray:
    """Rodrigues' formula."""
    crossing = np.cross(np.eye(3), axes[..., None, :])
    angles = angles[..., None, None]
    return np.eye(3) + np.sin(angles) * crossing + (1 - np.cos(angles)) * (crossing @ crossing)
