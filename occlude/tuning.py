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
OBJECTS_AT_FINEST = 4096  # objects. A node with twice as many, or a scene with four times, doubles its clusters' size.
HUGE_MESH = 200_000  # triangles. A larger mesh is first cut into regions, since SAH takes 250 bytes for each at once.
REGION = 32_768  # triangles. SAH over this many stays in the cache, and few clusters touch a region's edge.
FEWEST_CLUSTERS = 1.5  # clusters' worth of triangles. A lighter mesh stays whole.
EVEN_TRIANGLE_SHARE = 1 / 3  # of a mesh's size. With no larger triangle, cuts at the median give tight boxes.

# Edits.
OBJECTS_PER_CHUNK = 4096  # objects. Their temporary arrays fit the CPU's cache.
MOST_SPARE_SLOTS = 2**18  # slots. The table grows by half, but a huge one should not waste that much.
FEW_DROPPED_SLOTS = 1024  # slots. So few can wait for the next frame to be freed.
FEW_PENDING_MOVES = 16  # calls of `move`. So few are not worth merging before the next frame.
MOST_LOG_ENTRIES = 1024  # lists of changed nodes: those of some tens of frames.
MOST_LOGGED_SHARE = 0.125  # of the table. With more changed, scanning it is quicker than sorting the lists.
MOST_LOGGED_IDS = 4096  # meshes or styles that came or went. With more, comparing them all costs little extra.
SHORT_LIFE = 60  # frames. A mesh that goes sooner has not repaid its splitting.

# Uploads.
SMALLEST_BUFFER = 2**15  # bytes. Most of what a frame uploads fits, so its buffers never change their size.
MOST_BUFFER_SLACK = 64  # times the data. Only a buffer that is this much too large shrinks.
LONGEST_UPLOADED_GAP = 256  # rows. Unchanged ones that are cheaper to upload than to skip with another call.
BYTES_PER_UPLOAD = 2**20  # bytes. Each upload costs the driver an allocation, and a large one costs memory.
SPARE_GEOMETRY_AT_FIRST = 1 / 8  # of the buffer. Most scenes never grow.
FULL_GEOMETRY = 0.94  # of the buffer. From here a larger one is filled, while the rest still takes what arrives.
BYTES_COPIED_A_FRAME = 2**23  # bytes. A few milliseconds on software GL, and next to nothing on a GPU.
SPARE_GEOMETRY_LATER = 1 / 2  # of the buffer. One that has grown once will again.
MOST_ARRAY_PIXELS = 2**24  # pixels. It bounds the memory that one page keeps in use.
SPARE_ARRAY_PIXELS = 2**20  # pixels. An array for textures that keep arriving has room for at least this many.
SPARE_HOST_PROGRAMS = 8  # shaders of the game's that nothing uses, which stay compiled.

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

# Prices, until they have been measured.
ASSUMED_TRIANGLE_SECONDS = 4e-8  # The slowest driver. Too high a price only tests more, and too low a one hitches.
UNTIMED_TRIANGLE_SECONDS = 2e-9  # A slow integrated GPU. It is taken where there are no timestamps, as on macOS.
ASSUMED_CALL_SECONDS = 1e-5  # One draw with a few uniforms, from Python.
ASSUMED_QUERY_SECONDS = 1.5e-6  # Three calls through ctypes.
# Python's own work, which costs much the same on every machine.
PLAN_SECONDS = 4e-3  # Making a plan and recording its draws, counted fourfold: the game's thread is the scarcer.
FRUSTUM_SECONDS_PER_OBJECT = 1e-7  # Culling and sorting an object in a frame without tests.
LEAST_OVERHEAD_SECONDS = 2e-4  # No frame with tests adds less.

# Surveys, which measure the prices.
FIRST_SURVEY_FRAME = 3  # frames after testing starts. The first ones are slow, since nothing is known yet.
TIMED_FRAMES = 3  # frames. The quickest counts, so that one disturbed frame does not decide.
SHORTEST_SURVEY_PERIOD = 64  # frames. It doubles for as long as testing pays,
LONGEST_SURVEY_PERIOD = 512  # up to this.
SURVEYED_OBJECTS = 2048  # objects. Enough to estimate what is in view, in a tenth of a millisecond.
SAMPLED_OBJECTS = 16  # queries. They find the hidden share to within `SAMPLING_ERROR`.
SAMPLING_ERROR = 0.1  # of the work in view.
FEWEST_TIMED_QUERIES = 16  # queries. With fewer, the clock and cold caches would set their price.
FIRST_REDRAW_COST = 8192  # triangles. A third of a millisecond on the slowest driver.
REDRAW_GROWTH = 8  # times. It reaches the fastest GPUs in four steps.
REDRAW_SECONDS = 2e-4  # Long enough that reading the clock does not dominate.
SURVEYS_BETWEEN_REDRAWS = 4  # surveys. The price of a triangle changes slowly.

# Backing off.
TRIAL_SHARE = 0.5  # of a tested frame's time. If all that is hidden costs less, an untested frame is no hitch.
UNVOUCHED_GROWTH = 1.5  # times the work in view that a sample has judged. Past this, testing resumes at once.
STILL_FRAMES = 3  # frames without a change. A sample is taken when a still scene starts to change, and when it stops.
DRAWING_BETWEEN_SAMPLES = 0.15  # seconds. The cheaper the frames, the more a sample adds and the less it could save.
SHORTEST_SAMPLE_PERIOD = 12  # frames.
LONGEST_SAMPLE_PERIOD = 48  # frames. A wall of the host's own is noticed within a second.

# The game's questions.
WATCH_FRAMES = 300  # frames after a question. A game that asks every few seconds still gets tested answers.
MOST_WATCH_FRAMES = 36_000  # frames. It grows up to this for a game that asks more seldom.
BULK_PERIOD = 16  # frames between tests of one visible object, while the game asks about all.
MOST_SPOT_CHECKS = 512  # queries a frame. With more to answer, an engine does it more cheaply.
MOST_SPOT_CHECKS_IN_TURN = 128  # queries a frame, among those.
HANDOVER_FRAMES = 16  # frames. By then an engine that has resumed has answers of its own.

# The query engine's plans. Prices without a unit are in groups: a query, its answer and its predicate.
GROUP_PRICE = 12.0  # times the price of issuing a query: its read and predicate, and the game's thread counted thrice.
DRAW_CALL_PRICE = 1.0  # times the same, for each draw call of a group. Without multi-draw there are many.
LONGEST_PLAN = 16  # frames. Groups grow as their nodes age.
LONGEST_OUTDATED_PLAN = 6  # frames, once any answer has changed the front. Small savings are taken too.
GUARD_FRAMES = 6  # frames of the camera's motion that a plan allows for.
LEAST_GUARD_ANGLE = 0.02  # radians. A camera at rest may start to turn.
MOST_GUARD_ANGLE = 0.3  # radians. With more, planning for what is off screen costs more than planning again.
NODE_SIZE = 20  # groups, times the cube root of the groups that all closed nodes are worth.
MOST_PIECES = 200  # No node is split below this part of all that is closed.
RISKY_NODE = 30  # groups. An unknown node is split before it is tested if this much is likely to leak.
MOST_UNKNOWN_NODES = 768  # nodes. Each takes a query of its own.
SEEDS = 32  # leaves that a cold frame draws untested.
FIRST_WAVE = 64  # unknown nodes. Each wave costs a tenth of a millisecond, so it should hide more than that.
WAVE_GROWTH = 3  # times the size of the wave before.
OCCLUDERS_FIRST_SECONDS = 4e-3  # With less closed than this, a wave of their own does not pay.
FIRST_CHANCE = 0.02  # that a node appears in the frame after it was found hidden. It falls with the node's age,
MATURE_AGE = 64  # up to this many frames.
FORGET_AFTER = 128  # frames out of view, after which a node closes. A glance away should not lose what was learnt.

# Probes.
FEWEST_PROBES = 6  # a frame. The visible set of a walk changes by about this much.
MOST_PROBES = 512  # a frame.
PROBES_PER_FIND = 3  # more for each node that was just found hidden, so that a closing door is soon noticed.
FIND_MEMORY = 2 / 3  # of those finds, kept from frame to frame.
SHORTEST_REST = 3  # frames between probes of one node, so that its last answer is in.
LONGEST_REST = 32  # frames between probes of a box that fills the screen.
PROBE_MARGIN = 1.0  # pixels. A far object flickers between pixels, and is cheaper to leave open than to find again.

# The host's draws under predicates.
POSTPONED_SECONDS = 3e-3  # of visible calls that wait until the queries are sent. An idle GPU answers in that time.
POSTPONED_SHARE = 0.35  # of the visible objects, at most. The rest must be there to hide behind.
CALL_GROWTH = 4  # times as many calls after each poll in vain.
MOST_CALLS_BETWEEN_POLLS = 12  # calls. A poll and the break cost about as much as three.

# Lagged gating.
LAGGED_CUT_PARALLAX = 0.02  # of the typical depth. Old answers lose pixels after far smaller jumps.
LAGGED_PARALLAX = 2.0  # How much faster than the camera things come out from behind an edge, at the typical depth.
MOST_GROWTH_PER_DEPTH = 0.1  # With more, grown boxes hide nothing.

# The indirect engine.
WAVE_REACHES = (3.0**-5, 3.0**-4, 3.0**-3, 3.0**-2, 3.0**-1)  # of the scene's extent. A cold frame goes near to far.
MOST_INDIRECT_TESTS = 262144  # boxes in a round. It bounds memory; what does not fit is drawn.
REFINED_LEVELS = 2  # of the BVH that a round goes down. Three rounds then reach the leaves of most nodes that pass.
LARGE_BOX = 0.5  # girth over depth. A larger box fills much of the screen, and is dear to test.
RETEST_PERIOD = 8  # frames between the tests of a visible object with such a box.
MOST_AUTO_STATES = 32  # With more, `auto` takes `queries`, which only draws the states that are in view.
FEW_STATES = 16  # Each costs a call whenever a round's finds are drawn.
FEW_BATCHES = 256  # Each costs a command then.

# Animation.
POSE_TOLERANCE = 1 / 4000  # of a mesh's size, by which a blend of two samples may miss the clip: under a pixel.
SHORTEST_SAMPLE_GAP = 1e-4  # seconds. No frame could show a finer detail.
FARTHEST_SAMPLE_MOVE = 0.5  # of a mesh's size, from one sample to the next. One box must hold both.
LARGEST_TRACK = 8 * 2**20  # bytes. A clip that needs more is posed on the CPU, since sampling it would take too long.
LONGEST_TRACK = 1e4  # seconds. The same, since tracks laid end to end would lose precision.
LOOSEST_POSE_BOX = 1.4  # times the girth of a pose. Within this, a walking character keeps one box.

# CulledBatch.
FEW_RUNS = 8  # Each costs Python a few tenths of a millisecond, so with more, the short ones are just drawn.
SHORTEST_RUN = 24  # domains. Drawing fewer costs less than culling them.
FEW_INTERRUPTIONS = 32  # groups that cannot be culled. So few are always looked at, to see if a run can wait past them.
DOMAINS_PER_INTERRUPTION = 3  # that can be culled. With fewer, looking costs more than one long run saves.
UNUSED_RUN_FRAMES = 120  # frames for which a run's scene is kept, since what split or ended it may soon be undone.
ALL_OBSERVED_EACH_FRAME = 16  # groups of a game's own. Each look costs tens of microseconds, so more take turns,
OBSERVED_IN_TURN = 2  # this many in a frame.
MOST_OBSERVED_STATES = 8  # states of GL. It bounds memory for a game whose state keeps changing.
SMALLEST_SPLIT_LIST = 4096  # triangles. A smaller list is not worth an index buffer of its own.
MOST_PARTS_OF_A_LIST = 2048  # parts, roughly. Larger lists get larger parts.
STILL_FRAMES_BEFORE_SPLIT = 2  # frames. Splitting takes as long as many frames, so it waits for a list that stays.
UNUSED_VIEW_DRAWS = 1000  # draws of other views, after which all that was kept for one is let go.
WARNING_PERIOD = 1024  # frames between looks at whether a warning is due. Before that, their distance doubles.
LEAST_COST_TO_WARN = 20_000  # triangles. Below this, culling would save nothing to speak of.
