"""Every number that was chosen for speed or memory, with its unit and its reason.

None of them bears on exactness: any values give the same pictures. The bounds that do are in
`culling/padding.py`.
"""

# Costs. The work of drawing an object is counted in triangles: its own, plus one of these.
OBJECT_COST = 50  # triangles. Setting up an instance and filling its pixels.
CALL_COST = 1000  # triangles. A call in Python.
VOLUME_COST = 8000  # triangles. A volume draws nothing, but the game wants its answer, so its test should be its own.

# The BVH.
MOST_LOOSE = 48  # objects. So few are quicker to test one by one than to keep in a tree.
LARGEST_TREE = 16384  # objects. Rebuilding one tree must fit in a frame or two.
LARGEST_MOBILE_TREE = 4096  # objects. Trees of moving objects are rebuilt often.
LARGEST_MERGE = 2048  # objects. Merging small trees must not cause a hitch.
MERGE_RATIO = 3  # New leaves take along trees of up to this many times their number, which keeps trees few.
LARGEST_SAH_BUILD = 65536  # objects. Larger sets are first halved at the median, which takes far less memory.
SPLIT_SAMPLES = 4096  # objects. Enough to judge a large set's spread and breadth.
BREADTH_SAMPLES = 64  # objects. Enough to judge one tree's breadth.
PROP_SHARE = 0.25  # of the cost. The breadth below which this much lies is that of the props.
OCCLUDER_BREADTH = 8  # times the props' breadth. From here, objects get trees of their own, and are drawn first.
STRETCH = 4  # times a node's area when it was built. From here, it is no longer a good group.
WORN_STRETCHED = 0.25  # of a tree's inner nodes. With this many stretched, it is rebuilt.
WORN_REMOVED = 0.75  # of a tree's objects. With this many gone, it is rebuilt.
MOST_LISTED_EDITS = 32  # per tree. Past this, laying the tree out again is cheaper than working around them.
FEW_OBJECTS_TO_WALK = 64  # objects. So few are quicker to test one by one than to narrow down by another level.

# Clusters.
FINEST_CLUSTER = 256  # triangles. Smaller ones cost more to test than to draw.
ALWAYS_SPLIT_TRIANGLES = 8192  # triangles. A mesh this heavy is worth splitting at any size.
SPRAWLING_SIZE = 10.0  # world units. A lighter mesh is split only from this size: a prop is seen whole or not at all.
OBJECTS_AT_FINEST = 4096  # objects. A scene with four times as many gets clusters four times as large.

# Edits.
OBJECTS_PER_CHUNK = 4096  # objects. Their temporary arrays fit the CPU's cache.
MOST_SPARE_SLOTS = 2**18  # slots. The table grows by half, but a huge one should not waste that much.
FEW_DROPPED_SLOTS = 1024  # slots. So few can wait for the next frame to be freed.
FEW_PENDING_MOVES = 16  # calls of `move`. So few are not worth merging before the next frame.

# Uploads.
LONGEST_UPLOADED_GAP = 256  # rows. Unchanged ones that are cheaper to upload than to skip with another call.
VERTICES_PER_UPLOAD = 2**15  # vertices. Each upload costs the driver an allocation, and a large one costs memory.
SPARE_GEOMETRY_AT_FIRST = 1 / 8  # of the buffer. Most scenes never grow.
SPARE_GEOMETRY_LATER = 1 / 2  # of the buffer. One that has grown once will again.
MOST_ARRAY_PIXELS = 2**24  # pixels. It bounds what is uploaded again when a texture array is repacked.
LEAST_USED_PAGES = 0.5  # of a texture array. With fewer in use, it is repacked.

# Drawing.
DEPTH_BAND_BITS = 4  # 2 to this power bands as depth doubles: near enough to front to back, in few runs.
MOST_TRANSPARENT_PREDICATES = 512  # changes of predicate. Past this, transparent objects are cheaper to just draw.
SMALLEST_LAID_OUT_TREE = 512  # objects. Smaller trees change often, and are cheap to sort.
LARGEST_SORTED_NODE = 32  # objects. While no node is larger, the layout is not worth building.
LAID_OUT_OBJECTS_PER_BATCH = 2  # A node with fewer objects for each batch is cheaper to sort than to look up.

# Queries and fences.
MOST_QUERIES_IN_FLIGHT = 32768  # queries. It bounds the driver's memory when the GPU stops answering.
MOST_QUERIES_PER_FRAME = 8192  # queries. Past this, drawing is cheaper than asking.
MOST_READBACKS_IN_FLIGHT = 32  # frames. Past this, a frame's counts are lost.
TIMED_FRAMES_IN_FLIGHT = 16  # frames. No driver lets the GPU fall further behind.

# Camera motion.
SPEED_MEMORY = 0.8  # of the camera's speed, kept from frame to frame. It bridges a stutter.
CUT_SPEED_RATIO = 4.0  # times the recent speed. Nothing that walks or drives speeds up so much in one frame.
CUT_PARALLAX = 0.25  # of the typical depth in view. After such a jump, little of what was visible still is.
CUT_SHARE_OF_SCENE = 0.005  # of the scene's extent. The same for `indirect`, whose depths stay on the GPU.
SHARP_TURN = 0.8  # radians. After such a turn, most of the screen is new.

# Lagged gating.
LAGGED_CUT_PARALLAX = 0.02  # of the typical depth. Old answers lose pixels after far smaller jumps.
LAGGED_PARALLAX = 2.0  # How much faster than the camera things come out from behind an edge, at the typical depth.
MOST_GROWTH_PER_DEPTH = 0.1  # With more, grown boxes hide nothing.

# The indirect engine.
WAVE_REACHES = (3.0**-5, 3.0**-4, 3.0**-3, 3.0**-2, 3.0**-1)  # of the scene's extent. A cold frame goes near to far.
MOST_INDIRECT_TESTS = 262144  # boxes in a round. It bounds memory; what does not fit is drawn.
FEW_STATES = 16  # Each costs a call whenever a round's finds are drawn.
FEW_BATCHES = 256  # Each costs a command then.

# CulledBatch.
MOST_SEGMENTS = 8  # Each costs Python a few tenths of a millisecond, so only the largest are culled.
OBSERVED_EACH_FRAME = 16  # groups of a game's own. Each look costs tens of microseconds, so more take turns.
MOST_OBSERVED_STATES = 8  # states of GL. It bounds memory for a game whose viewport keeps changing.
