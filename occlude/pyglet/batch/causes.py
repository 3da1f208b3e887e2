"""The reasons why lists are not culled, or not fully, each with its cure."""

from typing import NamedTuple


class Cause(NamedTuple):
    """In a cure, `{shader}` stands for the first argument of `trust`, and `{trusted}` for all that it needs."""

    text: str
    cure: str = ""


UNKNOWN_SHADER = Cause(
    "their vertex shader is unknown",
    "If it puts each vertex at projection * view * group.matrix * position, add: batch.trust({trusted})",
)
UNKNOWN_MATRIX = Cause(
    "a parent group has a matrix, which could be the camera's",
    "If it is the model's, add: batch.trust(that parent's class)",
)
NO_POSITIONS = Cause(
    "their positions were not found, or are not finite",
    "Add batch.trust({trusted}), or call batch.set_bounds",
)
OWN_CAMERA = Cause(
    "their program has a camera of its own, which the window's matrices say nothing about",
    "Pass its matrices: batch.draw(view, projection)",
)
OWN_MATRIX = Cause(
    "their program has a model matrix that the batch does not know",
    "Give the group an attribute or a property named matrix that holds it",
)
NOT_AFFINE = Cause("their matrix is not affine")
OWN_DESTINATION = Cause("their group sets a viewport, scissor box, depth range or camera of its own")
NOT_TRIANGLES = Cause("they are lines, points, strips, instanced, or of a length that is no multiple of three")
FLAT = Cause("they are sprites, shapes or text")
BLENDED = Cause(
    "blending is on",
    "Call glDisable(GL_BLEND) before drawing what is opaque. "
    "If blending changes nothing for them, add: batch.trust({trusted}, opaque=True)",
)
BLENDED_MODELS = Cause(
    "blending is on, and shows through pyglet's models", "Call glDisable(GL_BLEND) before drawing them"
)
MASKED = Cause("they do not write all of depth and colour")
MIXED_STATE = Cause("their groups keep changing between kinds of state", "Give glass and overlays a later order")
TOO_FEW = Cause("they lie in runs too short to be worth culling")
NO_DEPTH_BUFFER = Cause("the framebuffer has no depth buffer", "Open the window with Config(depth_size=24)")
UNUSABLE_CAMERA = Cause(
    "the window's matrices are singular, or disagree with the depth function",
    "Pass the shaders' matrices: batch.draw(view, projection)",
)

# Why a run ends.
DRAWS = Cause("a group clears, draws, or changes the framebuffer")
NOT_OPAQUE = Cause("something that is not opaque is drawn in between", "Give glass and overlays a later order")
OTHER_VIEW = Cause("the camera, viewport or depth function changes")
TIES = Cause("under GL_LEQUAL a later order must win ties in depth", "Use GL_LESS, or give them the same order")
UNKNOWN_PARENT = Cause(
    "a parent group has a set_state that their shader may depend on",
    "If it may be set many times or not at all, add: batch.trust({shader})",
)
LEAKS = Cause("a group leaves other GL state behind than it found", "Undo it in unset_state")
MANY_FIXED = Cause("too many lists that cannot be culled lie in between")


def untestable(why: str) -> Cause:
    return Cause(why, "If they need it, call glEnable(GL_DEPTH_TEST)" if why.endswith("test is off") else "")
