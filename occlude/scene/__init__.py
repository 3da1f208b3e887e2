"""The scene graph, its bounding volumes and the camera's frustum. Numpy only, no GL."""
