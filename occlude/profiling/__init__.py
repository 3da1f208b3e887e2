"""Recording frames, comparing engines without a window, and reporting on both."""

from .profile import Profile
from .recorder import Recorder

__all__ = ["Profile", "Recorder"]
