// One step down the hierarchy: acts on the boxes just tested, and lists those to test next.
// It is a single work group, so that its threads can meet between levels.
layout(local_size_x = 256) in;
const uint THREADS = 256u;

layout(std430, binding = 1) readonly buffer Boxes { double boxes[]; };
layout(std430, binding = 2) readonly buffer Children { ivec4 children[]; };
// Per slot, its rank (or -1 if it is not drawn here) and its state. Per rank, the slot and page. Per
// batch, its first word of ranks and its mesh's triangles.
layout(std430, binding = 3) readonly buffer Ranks { int ranks[]; };
layout(std430, binding = 4) readonly buffer Frame {
    vec4 rows[38];  // View.for_shaders
    dvec4 origin;
    ivec2 listed[];  // per state the bits of its range of squared distances, then the roots
};
layout(std430, binding = 5) buffer Tests { ivec4 tests[]; };  // the bits of low, the node, the bits of high
layout(std430, binding = 6) buffer Draws { uint draws[]; };  // five words per batch, then slots

uniform usamplerBuffer occlude_records;
uniform uint seen_at, parents_at, queues_at, queue_size, fresh_at, visible_at, sums_at;
uniform uint node_count, slot_count, word_count, batch_count, most_tests, roots_at, root_count;
uniform uint frame;  // seen[] holds twice this once a node is drawn, plus 1 once it is known visible
uniform uint stage, drawing;
uniform float depth_limit;  // what lies deeper is left for a later wave

const uint START = 0u, REFINE = 1u, LEAVES = 2u, FINISH = 3u;
const uint REFINED_LEVELS = 2u, LARGE_BOX_PERIOD = 8u;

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
    precise vec3 offset = uintBitsToFloat(bits) - vec3(origin.xyz);
    precise float squared = offset.x * offset.x + offset.y * offset.y + offset.z * offset.z;
    return range.x <= squared && squared < range.y;
}

#define ROW(n) (dot(rows[2 * (n)], head) + dot(rows[2 * (n) + 1], tail))
#define LEAST_OF_SIX(n) min(min(min(ROW(n), ROW(n + 1)), min(ROW(n + 2), ROW(n + 3))), min(ROW(n + 4), ROW(n + 5)))

void visit(int node, bool untested_descent, uint next_queue) {
    uint index = index_of(node), at = 6u * index;
    if (boxes[at] < -1e30lf || (node > 0 && (ranks[2 * node] < 0 || !in_range(node)))) return;
    vec3 below = vec3(dvec3(boxes[at], boxes[at + 1u], boxes[at + 2u]) + origin.xyz);
    vec3 above = vec3(dvec3(boxes[at + 3u], boxes[at + 4u], boxes[at + 5u]) - origin.xyz);
    vec4 head = vec4(below, above.x), tail = vec4(above.yz, 1.0, 0.0);
    float depth = -ROW(6);
    if (LEAST_OF_SIX(0) < 0.0) return;
    uint seen = work[seen_at + index];
    bool predicted = seen == 2u * frame - 1u || seen >= 2u * frame;
    if (depth > depth_limit && !predicted || node > 0 && seen == 2u * frame + 1u) return;
    bool touching = depth <= 0.0 && LEAST_OF_SIX(7) >= 0.0;
    if (node < 0 && (touching || predicted || untested_descent)) {
        push_children(node, next_queue);
        return;
    }
    // A visible box that fills the screen is dear to test, so those take turns.
    bool resting = dot(below + above, vec3(1.0)) > 0.5 * depth && (frame + index) % LARGE_BOX_PERIOD != 0u;
    if (node > 0 && predicted) draw(node);
    uint test = touching || predicted && resting ? most_tests : atomicAdd(test_count, 1u);
    if (test < most_tests) {
        tests[2u * test] = ivec4(floatBitsToInt(-vec3(ROW(13), ROW(14), ROW(15))), node);
        tests[2u * test + 1u] = ivec4(floatBitsToInt(vec3(ROW(16), ROW(17), ROW(18))), 0);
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
    uint at = 5u * batch_count + totals[thread];
    for (uint word = first; word < last; word++) {
        work[sums_at + word] = at;
        uint bits = work[fresh_at + word];
        if (bits != 0u) work[fresh_at + word] = 0u;
        for (; bits != 0u; bits &= bits - 1u) draws[at++] = uint(ranks[2u * slot_count + 32u * word + uint(findLSB(bits))]);
    }
    meet();
    for (uint batch = thread; batch < batch_count; batch += THREADS) {
        uint info = 2u * slot_count + 32u * word_count + 2u * batch;
        uint start = work[sums_at + uint(ranks[info])], count = work[sums_at + uint(ranks[info + 2u])] - start;
        draws[5u * batch + 1u] = count;
        draws[5u * batch + 4u] = start;
        if (count != 0u) {
            atomicAdd(work[OBJECTS], count);
            atomicAdd(work[TRIANGLES], count * uint(ranks[info + 1u]));
        }
    }
}

void main() {
    uint thread = gl_LocalInvocationID.x, tested = work[BOX_COUNT];
    if (thread == 0u) {
        queued[0] = stage == START ? root_count : 0u;
        queued[1] = test_count = 0u;
    }
    meet();
    if (stage == START) {
        for (uint root = thread; root < root_count; root += THREADS) {
            int node = listed[roots_at + root].x;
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
    if (drawing != 0u) write_draws(thread);
}
