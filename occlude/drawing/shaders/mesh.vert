uniform float occlude_point_size;
uniform float depth_scale;  // 0.5, or 1 where clip-space depth runs from 0 to 1

#if OCCLUDE_SLOTS
flat out int slot;
#endif
#if OCCLUDE_LINES
flat out vec2 depth_limits;
#endif

void main() {
    gl_Position = occlude_clip(position);
#if OCCLUDE_POINTS
    gl_PointSize = occlude_point_size;
#elif OCCLUDE_LINES
    vec4 other_end = occlude_clip(normal);
    vec2 ends = vec2(gl_Position.z / gl_Position.w, other_end.z / other_end.w);
    ends = gl_DepthRange.near + gl_DepthRange.diff * (ends * depth_scale + (1.0 - depth_scale));
    bool in_front = min(gl_Position.w, other_end.w) > 0.0;
    depth_limits = in_front ? vec2(min(ends.x, ends.y), max(ends.x, ends.y)) : vec2(0.0, 1.0);
#endif
#if OCCLUDE_SLOTS
    slot = occlude_slot;
#endif
}
