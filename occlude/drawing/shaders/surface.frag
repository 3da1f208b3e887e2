// The fragment stage's part of the stock shading, in steps that a game's shader may call one by one.

uniform float occlude_alpha_cutoff;
uniform float occlude_screen_handedness;  // -1 where the view or the window's origin mirrors the picture
uniform vec4 occlude_fog[2];  // its colour; then where it starts, and one over its depth

#if OCCLUDE_HOST
#define occlude_slot occlude_passed_slot
#endif

#if OCCLUDE_DITHERED
const float occlude_mask_bias = -1.0;  // in mipmap levels. A sharper alpha leaves fewer pixels to the dither

// The smaller mipmaps hold the share of their texels that is kept. A threshold that varies evenly from pixel to pixel
// keeps that share of the pixels, where a fixed one would keep all or none.
float occlude_threshold() {
    vec2 size = vec2(textureSize(occlude_image, 0).xy);
    float level = log2(max(length(dFdx(occlude_uv) * size), length(dFdy(occlude_uv) * size)) + 1e-9) + occlude_mask_bias;
    float noise = fract(dot(gl_FragCoord.xy, vec2(0.7548777, 0.5698403)) + occlude_dither_shift);
    float dithered = mix(0.002, 0.998, noise) * occlude_tint.a;
    bool can_pass = occlude_tint.a >= occlude_alpha_cutoff;
    return can_pass ? mix(occlude_alpha_cutoff, dithered, clamp(level, 0.0, 1.0)) : occlude_alpha_cutoff;
}
#else
float occlude_threshold() {
    return occlude_alpha_cutoff;
}
#endif

vec4 occlude_surface() {
    vec4 surface = occlude_tint;
#if OCCLUDE_TEXTURED
    vec4 texel = texture(occlude_image, occlude_on_page(occlude_uv));
#if OCCLUDE_PREMULTIPLIED
    texel.rgb /= max(texel.a, 1e-6);
#endif
#if OCCLUDE_DITHERED
    texel.a = texture(occlude_image, occlude_on_page(occlude_uv), occlude_mask_bias).a;
#endif
    surface *= texel;
#endif
    return surface;
}

#if OCCLUDE_HAS_OFFSET
vec3 occlude_surface_normal() {
    vec3 seen_side = occlude_screen_handedness * normalize(cross(normalize(dFdx(occlude_offset)), normalize(dFdy(occlude_offset))));
#if OCCLUDE_HAS_NORMAL
    if (dot(occlude_smooth_normal, occlude_smooth_normal) < 1e-12) return seen_side;
    vec3 given = normalize(occlude_smooth_normal);
#if OCCLUDE_DOUBLE_SIDED
    given = gl_FrontFacing ? given : -given;
    // Some exporters wind faces against their normals. Normals that only lean, as those of grass do, are left alone.
    given = dot(given, seen_side) < -0.3 ? -given : given;
#endif
    return given;
#else
    return seen_side;
#endif
}
#endif

vec3 occlude_lit(vec3 color) {
#if OCCLUDE_FLAT || OCCLUDE_HAS_NORMAL
    color *= occlude_light_on(occlude_surface_normal());
#endif
#if OCCLUDE_FLAT || OCCLUDE_SMOOTH
    // It sets a wall off from a parallel one behind it. Nothing changes at a depth of 10.
    color *= 1.0 + occlude_dimming * (0.5 - 1.0 / (1.0 + 10.0 * gl_FragCoord.w));
#endif
    return color;
}

vec3 occlude_fogged(vec3 color) {
#if OCCLUDE_FOG
    color = mix(color, occlude_fog[0].rgb, clamp((length(occlude_offset) - occlude_fog[1].x) * occlude_fog[1].y, 0.0, 1.0));
#endif
    return color;
}

// Returns the alpha to write.
float occlude_masked(float alpha) {
#if OCCLUDE_MASKED
    if (alpha < occlude_threshold()) discard;
#endif
#if OCCLUDE_BLENDED
    return alpha;
#else
    return 1.0;
#endif
}

vec4 occlude_shade() {
    vec4 surface = occlude_surface();
    vec3 color = occlude_fogged(occlude_lit(surface.rgb));  // derivatives are undefined after a discard
    return vec4(color, occlude_masked(surface.a));
}
