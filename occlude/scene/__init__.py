"""What users hold: the graph, nodes, meshes and materials, and the objects that they make. Numpy only, no GL."""
