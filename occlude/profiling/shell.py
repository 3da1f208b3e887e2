"""Writes a command so that it can be pasted into the user's shell."""

import re
import shlex
import sys
from collections.abc import Sequence


def command_line(words: Sequence[str], platform: str = sys.platform) -> str | None:
    """None if a word has a character that cmd or PowerShell would act on even between quotes."""
    if platform != "win32":
        return shlex.join(words)
    return None if re.search(r'["$`%\n\u201c-\u201e]', "".join(words)) else " ".join(map(_for_windows, words))


def _for_windows(word: str) -> str:
    """Double quotes suit both cmd and PowerShell.

    `subprocess.list2cmdline` is for no shell, and leaves `&`, `(` and `,` bare.
    """
    return word if re.fullmatch(r"[\w\\/:.][\w\\/:.-]*|--[a-z]+=\w+", word) else f'"{word}"'
