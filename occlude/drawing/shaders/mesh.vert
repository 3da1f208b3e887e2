uniform float occlude_point_size;

#if OCCLUDE_SLOTS
flat out int slot;
#endif

void main() {
    gl_Position = occlude_clip(position);
#if OCCLUDE_POINTS
    gl_PointSize = occlude_point_size;
#endif
#if OCCLUDE_SLOTS
    slot = occlude_slot;
#endif
}
