"""Lens prescriptions: file formats, glasses, paraxial figures and focusing."""
