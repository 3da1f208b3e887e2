// One step down the hierarchy: acts on the boxes just tested, and lists those to test next.
// It is a single work group, so that its threads can meet between levels.
layout(local_size_x = 256) in;
const uint THREADS = 256u;

// Per node, its box as (-low, high) in six floats, and then in six more what those dropped.
layout(std430, binding = 1) readonly buffer Boxes { vec4 boxes[]; };
layout(std430, binding = 2) readonly buffer Children { ivec4 children[]; };
// Per slot, its rank (or -1 if it is not drawn here) and its state. Per rank, the slot and page. Per
// command, where its words of ranks start and end, and its mesh's triangles.
layout(std430, binding = 3) readonly buffer Ranks { int ranks[]; };
// Per state, the bits of its range of squared distances. Then the roots.
layout(std430, binding = 4) readonly buffer Listed { ivec2 listed[]; };
layout(std430, binding = 5) buffer Tests { ivec4 tests[]; };  // the bits of low, the node, the bits of high
layout(std430, binding = 6) buffer Draws { uint draws[]; };  // five words per command, then slots

uniform usamplerBuffer occlude_records;
uniform uvec4 pass_info;
#define stage pass_info.x
#define is_drawing (pass_info.y != 0u)
#define frame pass_info.z
#define is_watched (pass_info.w != 0u)  // the game asks what is visible, so no test is put off
uniform float depth_limit;  // what lies deeper is left for a later wave

// As Frustum.for_shaders packs it. All but the origins is around the camera.
uniform vec4 frustum[18];
#define plane(n) frustum[n]  // the six of the frustum, and the near plane facing the eye
#define padding(axis, part) frustum[7 + 2 * (axis) + (part)]  // a row of seven for each axis
#define window_below frustum[13].xyz
#define window_above frustum[14].xyz
#define origin frustum[15].xyz
#define origin_dropped frustum[16].xyz
#define lod_origin frustum[17].xyz

const uint BEGIN_FRAME = 0u, BEGIN_WAVE = 1u, REFINE = 2u, LEAVES = 3u, FINISH = 4u;

shared uint queued[2], test_count, totals[THREADS];

uint index_of(int node) {
    return uint(node) + (node < 0 ? node_count : 0u);
}

void push_children(int node, uint queue) {
    ivec4 four = children[~node];
    uint at = queues_at + queue * queue_size + atomicAdd(queued[queue], 4u);
    for (int i = 0; i < 4; i++) {
        work[at + uint(i)] = uint(four[i]);
        work[parents_at + index_of(four[i])] = uint(node);
    }
}

void draw(int slot) {
    if (work[seen_at + uint(slot)] < 2u * frame) {
        work[seen_at + uint(slot)] = 2u * frame;
        uint rank = uint(ranks[2 * slot]);
        atomicOr(work[fresh_at + (rank >> 5)], 1u << (rank & 31u));
    }
}

void confirm(int slot) {
    draw(slot);
    atomicOr(work[visible_at + (uint(slot) >> 5)], 1u << (slot & 31));
    for (int node = slot; node != 0; node = int(work[parents_at + index_of(node)])) {
        if (atomicExchange(work[seen_at + index_of(node)], 2u * frame + 1u) == 2u * frame + 1u) break;
    }
}

bool in_range(int slot) {
    vec2 range = intBitsToFloat(listed[ranks[2 * slot + 1]]);
    if (range.x == 0.0 && isinf(range.y)) return true;
    uvec3 bits = uvec3(texelFetch(occlude_records, 4 * slot).w, texelFetch(occlude_records, 4 * slot + 1).w,
                       texelFetch(occlude_records, 4 * slot + 2).w);
    // Rounded step by step as in ObjectTable.in_range, so that all engines choose the same level.
    precise vec3 offset = uintBitsToFloat(bits) - lod_origin;
    precise float squared = offset.x * offset.x + offset.y * offset.y + offset.z * offset.z;
    return range.x <= squared && squared < range.y;
}

// A box around the camera: `below` is its low corner negated.
struct Box { vec3 below, above; };

Box box_of(uint index) {
    vec4 a = boxes[3u * index], b = boxes[3u * index + 1u], c = boxes[3u * index + 2u];
    // The large parts cancel first. Regrouped, the sums would lose the small ones.
    precise vec3 below = (a.xyz + origin) + (vec3(b.zw, c.x) + origin_dropped);
    precise vec3 above = (vec3(a.w, b.xy) - origin) + (c.yzw - origin_dropped);
    return Box(below, above);
}

Box padded(Box box) {
    vec4 head = vec4(box.below, box.above.x), tail = vec4(box.above.yz, 1.0, 0.0);
    vec3 growth = head * mat3x4(padding(0, 0), padding(1, 0), padding(2, 0))
        + tail * mat3x4(padding(0, 1), padding(1, 1), padding(2, 1));
    return Box(box.below + growth, box.above + growth);
}

float greatest(vec4 side, Box box) {
    return dot(max(side.xyz, 0.0), box.above) + dot(max(-side.xyz, 0.0), box.below) + side.w;
}

bool in_frustum(Box box) {
    float across = min(greatest(plane(0), box), greatest(plane(1), box));
    float upright = min(greatest(plane(2), box), greatest(plane(3), box));
    return min(min(across, upright), min(greatest(plane(4), box), greatest(plane(5), box))) >= 0.0;
}

bool overlaps_near_window(Box box) {
    return all(greaterThanEqual(min(box.below + window_above, box.above + window_below), vec3(0.0)));
}

void visit(int node, bool untested_descent, uint next_queue) {
    uint index = index_of(node);
    Box box = box_of(index);
    if (box.below.x < -1e38 || (node > 0 && (ranks[2 * node] < 0 || !in_range(node)))) return;
    box = padded(box);
    if (!in_frustum(box)) return;
    float depth = -greatest(plane(6), box);
    uint seen = work[seen_at + index];
    bool predicted = seen == 2u * frame - 1u || seen >= 2u * frame;
    if (depth > depth_limit && !predicted || node > 0 && seen == 2u * frame + 1u) return;
    bool touching = depth <= 0.0 && overlaps_near_window(box);
    if (node < 0 && (touching || predicted || untested_descent)) {
        push_children(node, next_queue);
        return;
    }
    // A visible box that fills the screen is dear to test, so those take turns.
    bool is_large = dot(box.below + box.above, vec3(1.0)) > LARGE_BOX * depth;
    bool resting = is_large && !is_watched && (frame + index) % RETEST_PERIOD != 0u;
    if (node > 0 && predicted) draw(node);
    uint test = touching || predicted && resting ? most_tests : atomicAdd(test_count, 1u);
    if (test < most_tests) {
        tests[2u * test] = ivec4(floatBitsToInt(-box.below), node);
        tests[2u * test + 1u] = ivec4(floatBitsToInt(box.above), 0);
    } else if (node > 0) {
        confirm(node);
    } else {
        push_children(node, next_queue);
    }
}

void meet() {
    memoryBarrierBuffer();
    memoryBarrierShared();
    barrier();
}

// Turns the fresh bits into slots and commands. They come out in the order of their ranks, however
// the threads ran, so that surfaces that tie in depth never flicker.
void write_draws(uint thread) {
    uint share = (word_count + THREADS - 1u) / THREADS;
    uint first = min(thread * share, word_count), last = min(first + share, word_count), total = 0u;
    for (uint word = first; word < last; word++) total += uint(bitCount(work[fresh_at + word]));
    totals[thread] = total;
    meet();
    if (thread == 0u) {
        uint sum = 0u;
        for (uint other = 0u; other < THREADS; other++) {
            uint own = totals[other];
            totals[other] = sum;
            sum += own;
        }
    }
    meet();
    uint at = 5u * command_count + totals[thread];
    for (uint word = first; word < last; word++) {
        work[sums_at + word] = at;
        uint bits = work[fresh_at + word];
        if (bits != 0u) work[fresh_at + word] = 0u;
        for (; bits != 0u; bits &= bits - 1u) draws[at++] = uint(ranks[2u * slot_count + 32u * word + uint(findLSB(bits))]);
    }
    meet();
    for (uint command = thread; command < command_count; command += THREADS) {
        uint span = spans_at + 3u * command;
        uint start = work[sums_at + uint(ranks[span])], count = work[sums_at + uint(ranks[span + 1u])] - start;
        draws[5u * command + 1u] = count;
        draws[5u * command + 4u] = start;
        if (count != 0u) {
            atomicAdd(work[OBJECTS], count);
            atomicAdd(work[TRIANGLES], count * uint(ranks[span + 2u]));
        }
    }
}

void main() {
    uint thread = gl_LocalInvocationID.x, tested = work[BOX_COUNT];
    if (thread == 0u) {
        queued[0] = stage <= BEGIN_WAVE ? root_count : 0u;
        queued[1] = test_count = 0u;
    }
    meet();
    if (stage == BEGIN_FRAME) {
        for (uint word = thread; word < seen_at; word += THREADS) work[word] = word == STRIP_LENGTH ? 14u : 0u;
    }
    if (stage <= BEGIN_WAVE) {
        for (uint root = thread; root < root_count; root += THREADS) {
            int node = listed[state_count + root].x;
            work[queues_at + root] = uint(node);
            work[parents_at + index_of(node)] = 0u;
        }
    }
    for (uint test = thread; test < tested; test += THREADS) {
        if (work[passed_at + test] == 0u) continue;
        work[passed_at + test] = 0u;
        int node = tests[2u * test].w;
        if (node > 0) confirm(node); else push_children(node, 0u);
    }
    meet();
    for (uint level = 1u, queue = 0u; queued[queue] != 0u; level++, queue ^= 1u) {
        bool untested_descent = stage == LEAVES || stage == REFINE && level < REFINED_LEVELS;
        for (uint entry = thread; entry < queued[queue]; entry += THREADS) {
            visit(int(work[queues_at + queue * queue_size + entry]), untested_descent, queue ^ 1u);
        }
        meet();
        if (thread == 0u) queued[queue] = 0u;
        meet();
    }
    if (thread == 0u) {
        work[BOX_COUNT] = min(test_count, most_tests);
        work[BOXES] += work[BOX_COUNT];
    }
    if (is_drawing) write_draws(thread);
}
