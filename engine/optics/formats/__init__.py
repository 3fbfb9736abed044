"""Readers of lens files, and the writer of our own.

To add a format, write a module here whose `parse(content)` returns a `Design`, and list it in
`files.FORMATS`. `pbrt.py` is a short example. The file browser, drag and drop and the tooltip all
follow that table, and `design.finish` finds the stop and any diameters that the file leaves out.
"""
