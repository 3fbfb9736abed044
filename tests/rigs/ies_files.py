"""Small IES files, written from a table of candelas."""

import numpy as np

C, B, A = 1, 2, 3
TILTED = "TILT=INCLUDE\n1\n3\n0 45 90\n1 0.9 0.8"


def write(kind, horizontal, vertical, candelas=None, tilt="TILT=NONE"):
    """Without `candelas` they are random. The file's three multipliers come to 1."""
    if candelas is None:
        candelas = np.random.default_rng(1).uniform(100, 1500, (len(horizontal), len(vertical)))
    rows = [vertical, horizontal, *np.broadcast_to(candelas, (len(horizontal), len(vertical)))]
    lines = [
        "IESNA:LM-63-2002",
        "[MANUFAC] Müller, 30° beam",
        tilt,
        f"1 -1 2.5 {len(vertical)} {len(horizontal)} {kind} 2 0.1 0.1 0",
        "0.8 0.5 20",
        *(" ".join(f"{value:.2f}" for value in row) for row in rows),
    ]
    return "\n".join(lines) + "\n"


def as_text(content):
    """A text in the open Blender file."""
    import bpy

    text = bpy.data.texts.new("Luminaire")
    text.from_string(content)
    return text


UNEVEN = write(C, [0, 50, 90, 180, 300, 360], [0, 20, 35, 90, 140, 180])
