"""Checks that pyglet has the private parts that CulledBatch builds on."""

import pyglet


def require(thing: object, *names: str) -> None:
    if missing := [name for name in names if not hasattr(thing, name)]:
        raise RuntimeError(
            f"CulledBatch does not work with pyglet {pyglet.version}, whose {type(thing).__name__} has no "
            f"{' or '.join(missing)}. Install pyglet 2.1.3 or a later 2.1, or use pyglet.graphics.Batch"
        )
