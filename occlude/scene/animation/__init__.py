"""Plays clips, and poses skinned and morphed meshes. docs/design.md says how the parts fit together."""
