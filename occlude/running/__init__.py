"""Runs an unchanged game with culling switched on and off by turns, to learn what it gains."""
