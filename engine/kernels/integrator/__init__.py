"""Light transport, as stages over queues (Laine, Karras and Aila 2013).

A stage takes one path a step further, and names the stage that it waits for next. How the queues
are worked through is up to a device. docs/architecture.md has the map.
"""
