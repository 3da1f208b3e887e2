uniform sampler2DArray occlude_texture;
uniform float alpha_cutoff;
uniform float screen_handedness;  // -1 where the view or the window's origin mirrors the picture

in vec4 color;
#if SLOTS
flat in int slot;
#endif
#if LINES
flat in vec2 depth_limits;
#endif
#if TEXTURED
in vec2 texture_position;
flat in float page;
#endif
#if FLAT
in vec3 place;
#elif SMOOTH && DOUBLE_SIDED
in vec2 sides;
#endif

layout(location = 0) out vec4 fragment;

void main() {
#if LINES
    // GL may extrapolate a line's depth past its ends: for one seen end on, far out of its box.
    gl_FragDepth = clamp(gl_FragCoord.z, depth_limits.x, depth_limits.y);
#endif
    fragment = color;
#if TEXTURED
    fragment *= texture(occlude_texture, vec3(texture_position, page));
#endif
#if FLAT
    fragment.rgb *= brightness(screen_handedness * normalize(cross(normalize(dFdx(place)), normalize(dFdy(place)))));
#elif SMOOTH && DOUBLE_SIDED
    fragment.rgb *= gl_FrontFacing ? sides.x : sides.y;
#endif
#if MASKED
    if (fragment.a < alpha_cutoff) discard;
#endif
#if SLOTS
    fragment = vec4((ivec4(slot) >> ivec4(0, 8, 16, 24)) & 255) / 255.0;
#elif OVERDRAW
    fragment = vec4(0.2, 0.085, 0.025, 1.0);
#elif !BLENDED
    fragment.a = 1.0;
#endif
}
