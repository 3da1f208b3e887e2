// Follows every vertex shader, whose own `main` has been renamed.

#if OCCLUDE_CLAMPED
uniform float occlude_depth_scale;  // 0.5, or 1 where clip-space depth runs from 0 to 1
flat out vec2 occlude_depth_limits;

// The depths of a line's two ends, for main.frag.
void occlude_find_depth_limits() {
    vec4 end = occlude_clip(position);
    vec4 other_end = occlude_clip(normal);
    vec2 ends = vec2(end.z / end.w, other_end.z / other_end.w);
    ends = gl_DepthRange.near + gl_DepthRange.diff * (ends * occlude_depth_scale + (1.0 - occlude_depth_scale));
    bool in_front = min(end.w, other_end.w) > 0.0;
    occlude_depth_limits = in_front ? vec2(min(ends.x, ends.y), max(ends.x, ends.y)) : vec2(0.0, 1.0);
}
#endif

#undef main
void main() {
#if OCCLUDE_DEFORMED
    occlude_deform();
#endif
#if OCCLUDE_PAGED
    occlude_page = float(occlude_entry >> 24);
#endif
#if OCCLUDE_STOCK
    occlude_pass_on(position, normal);
#endif
#if OCCLUDE_CLAMPED
    occlude_find_depth_limits();
#endif
    occlude_main();
}
