uniform float point_size;
uniform float depth_scale;  // 0.5, or 1 where clip-space depth runs from 0 to 1

out vec4 color;
#if SLOTS
flat out int slot;
#endif
#if LINES
flat out vec2 depth_limits;
#endif
#if TEXTURED
out vec2 texture_position;
flat out float page;
#endif
#if FLAT
out vec3 place;
#elif SMOOTH && DOUBLE_SIDED
out vec2 sides;
#endif

void main() {
    gl_Position = occlude_clip(position);
#if POINTS
    gl_PointSize = point_size;
#elif LINES
    vec4 other_end = occlude_clip(normal);
    vec2 ends = vec2(gl_Position.z / gl_Position.w, other_end.z / other_end.w);
    ends = gl_DepthRange.near + gl_DepthRange.diff * (ends * depth_scale + (1.0 - depth_scale));
    bool in_front = min(gl_Position.w, other_end.w) > 0.0;
    depth_limits = in_front ? vec2(min(ends.x, ends.y), max(ends.x, ends.y)) : vec2(0.0, 1.0);
#endif

#if SLOTS
    slot = occlude_slot;
#endif
    color = occlude_color();
#if VERTEX_COLORS
    color *= vertex_color;
#endif
#if TEXTURED
    texture_position = uv;
    page = float(occlude_entry >> 24);
#endif
#if FLAT
    place = occlude_from_camera(position);
#elif SMOOTH && DOUBLE_SIDED
    vec3 facing = occlude_normal(normal);
    sides = vec2(brightness(facing), brightness(-facing));
#elif SMOOTH
    color.rgb *= brightness(occlude_normal(normal));
#endif
}
