// Follows the fragment shader of lines, whose own `main` has been renamed.

flat in vec2 occlude_depth_limits;

#undef main
void main() {
    // GL may extrapolate a line's depth past its ends: for one seen end on, far out of its box.
    gl_FragDepth = clamp(gl_FragCoord.z, occlude_depth_limits.x, occlude_depth_limits.y);
    occlude_main();
}
