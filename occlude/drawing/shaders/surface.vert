// The vertex stage's part of the stock shading.

void occlude_pass_on(vec3 local, vec3 local_normal) {
    occlude_tint = occlude_color();
#if OCCLUDE_VERTEX_COLORS
    occlude_tint *= vertex_color;
#endif
#if OCCLUDE_HOST
    occlude_passed_slot = occlude_slot;
#endif
#if OCCLUDE_TEXTURED || OCCLUDE_HOST
    occlude_uv = uv;
#endif
#if OCCLUDE_VERTEX_LIT
    occlude_tint.rgb *= occlude_light_on(occlude_normal(local_normal));
#elif OCCLUDE_HAS_NORMAL
    occlude_smooth_normal = occlude_normal(local_normal);
#endif
#if OCCLUDE_HAS_OFFSET
    occlude_offset = occlude_from_camera(local);
#endif
#if OCCLUDE_DITHERED
    // Leaves behind leaves must not have their holes in the same pixels.
    occlude_dither_shift = fract(dot(occlude_stored_position + occlude_world(vec3(0.0)), vec3(7.313, 3.771, 5.618)));
#endif
}
