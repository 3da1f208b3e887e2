"""All raw OpenGL. The packages above call these modules, and name no GL function or constant."""
