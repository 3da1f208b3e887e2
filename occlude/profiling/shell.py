"""Writes a command so that it can be pasted into the user's shell."""

import re
import shlex
import sys
from collections.abc import Iterable


def command_line(words: Iterable[str], platform: str = sys.platform) -> str:
    return " ".join(map(_for_windows, words)) if platform == "win32" else shlex.join(words)


def _for_windows(word: str) -> str:
    """Double quotes suit both cmd and PowerShell, and no file's name holds one.

    `subprocess.list2cmdline` is for no shell, and leaves `&`, `(` and `,` bare.
    """
    return word if re.fullmatch(r"[\w\\/:.][\w\\/:.-]*|--[a-z]+=\w+", word) else f'"{word}"'
