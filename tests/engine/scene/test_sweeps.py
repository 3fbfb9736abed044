"""Between the steps of a motion, things turn without shrinking."""

import numpy as np
import pytest

from seidel.engine.scene import sweeps
from seidel.engine.scene.sweeps import split_turns

MAX_TURN_RAD = np.radians(2)
TILT = np.linalg.qr(np.random.default_rng(0).normal(size=(3, 3)))[0]
STRETCHES = {
    "plain": np.eye(3),
    "stretched": np.diag([3, 1, 0.01]),
    "mirrored": np.diag([-2, 1, 1]),
    "sheared": np.array([[1, 0.8, 0], [0, 1, 0.3], [0, 0, 2]]),
}


def pose(degrees, stretch, x=0):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    turn = TILT @ [[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]] @ TILT.T
    return np.column_stack([turn @ stretch, (x, 0, 0)]).astype(np.float32)


@pytest.mark.parametrize("name", STRETCHES)
@pytest.mark.parametrize("degrees", [45, -120, 179.9])
def test_a_steady_turn_growth_and_drift_are_reproduced(name, degrees):
    def at(time):
        return pose(20 + degrees * time, STRETCHES[name] * (1 + time), x=3 * time)

    (poses,) = split_turns(np.array([[at(0), at(1), at(2)]]), MAX_TURN_RAD)
    assert len(poses) > abs(degrees)
    assert np.allclose(poses, [at(time) for time in np.linspace(0, 2, len(poses))], atol=1e-4)


@pytest.mark.parametrize("scale", [(0, 0, 0), (1, 1, 0), (-1, 1, 1)])
def test_what_collapses_or_turns_inside_out_goes_in_a_straight_line(scale):
    start, end = pose(0, np.eye(3)), pose(30, np.diag(scale))
    poses = split_turns(np.array([[start, end], [start, pose(90, np.eye(3))]]), MAX_TURN_RAD)[0]
    assert len(poses) > 2
    assert np.allclose(poses, np.linspace(start, end, len(poses)), atol=1e-6)


def test_motion_without_turning_takes_no_more_poses():
    motion = np.array([[pose(10, np.eye(3), x) for x in range(5)]])
    assert np.array_equal(split_turns(motion, MAX_TURN_RAD), motion)


def test_a_crowd_of_movers_stays_within_the_budget(monkeypatch):
    monkeypatch.setattr(sweeps, "MAX_POSES", 100)
    motion = np.array([[pose(0, np.eye(3)), pose(90, np.eye(3))]] * 10)
    assert split_turns(motion, MAX_TURN_RAD).shape == (10, 11, 3, 4)
