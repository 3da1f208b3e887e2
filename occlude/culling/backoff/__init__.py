"""Measures whether testing pays on this machine, and culls by the frustum alone where it does not."""
