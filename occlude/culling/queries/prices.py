"""What the query engine's choices cost, in triangles drawn. Measured on software GL."""

QUERY_COST = 200
ROUND_COST = 20_000  # of another wave of queries within the frame, with its draws
