"""The engines, which choose what to draw."""
