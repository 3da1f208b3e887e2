"""Raw OpenGL: entry points, capabilities, the host's state and the ring of queries."""
