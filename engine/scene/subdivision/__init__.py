"""Adaptive subdivision: each face of a cage is halved until it is as small as it was asked to be.

`nets` has the rules, `dicing` applies them where `sizes` says, and `stitching` closes the cracks.
"""
