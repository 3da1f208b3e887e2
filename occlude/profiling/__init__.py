"""Drawing without a window, and timing the engines against each other."""
