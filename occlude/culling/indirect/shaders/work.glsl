// One view's working memory. Passes._allocate lays it out.
layout(std430, binding = 0) coherent buffer Work { uint work[]; };

// The header, in words. The first four are the draw command for the boxes.
const uint STRIP_LENGTH = 0u, BOX_COUNT = 1u, OBJECTS = 4u, TRIANGLES = 5u, BOXES = 6u;

uniform uvec4 sizes[4];
// Where the arrays of `work` start.
#define visible_at sizes[0].x  // a bit for each slot that this frame has found visible
#define seen_at sizes[0].y  // for each node, twice the stamp at which it was last drawn, plus 1 if it was visible
#define fresh_at sizes[0].z  // a bit for each rank that is still to be drawn
#define passed_at sizes[0].w  // for each box under test, whether a fragment passed
#define sums_at sizes[1].x  // for each word of fresh bits, where its slots go
#define parents_at sizes[1].y  // for each node
#define queues_at sizes[1].z  // two queues of nodes: this level's and the next one's
#define node_count sizes[1].w
#define queue_size sizes[2].x
#define most_tests sizes[2].y
// The sizes of the scene's tables.
#define slot_count sizes[2].z
#define word_count sizes[2].w
#define command_count sizes[3].x
#define state_count sizes[3].y
#define root_count sizes[3].z
#define spans_at sizes[3].w
