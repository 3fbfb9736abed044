"""An interpreter for node trees, so that editing a material never waits for the compiler.

A material is a list of `Closure` records that hold its constant inputs. If nodes feed any input, a
program copies the records to scratch space and overwrites those fields.
"""

from .interpreter import Material, Shading, ShadingScratch, evaluate_material

__all__ = ["Material", "Shading", "ShadingScratch", "evaluate_material"]
