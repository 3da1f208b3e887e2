#if OCCLUDE_SLOTS
flat in int slot;
#endif
#if OCCLUDE_LINES
flat in vec2 depth_limits;
#endif

layout(location = 0) out vec4 fragment;

void main() {
#if OCCLUDE_LINES
    // GL may extrapolate a line's depth past its ends: for one seen end on, far out of its box.
    gl_FragDepth = clamp(gl_FragCoord.z, depth_limits.x, depth_limits.y);
#endif
    fragment = occlude_shade();
#if OCCLUDE_SLOTS
    fragment = vec4((ivec4(slot) >> ivec4(0, 8, 16, 24)) & 255) / 255.0;
#elif OCCLUDE_OVERDRAW
    fragment = vec4(0.2, 0.085, 0.025, 1.0);
#endif
}
