"""What is drawn over a scene to show how it is culled."""
