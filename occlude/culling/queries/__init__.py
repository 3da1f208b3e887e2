"""The `queries` engine: hardware occlusion queries, planned in Python."""
