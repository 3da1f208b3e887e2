// What the stock shading passes from the vertex stage to the fragment stage. OCCLUDE_PASSED is `out` or `in`.

// Without a back face to light, and without a game's shader that may ask for the normal, light is found per vertex.
#define OCCLUDE_VERTEX_LIT (OCCLUDE_SMOOTH && !OCCLUDE_DOUBLE_SIDED && !OCCLUDE_HOST)
#define OCCLUDE_HAS_NORMAL (OCCLUDE_SMOOTH && !OCCLUDE_VERTEX_LIT)
#define OCCLUDE_HAS_OFFSET (OCCLUDE_FLAT || OCCLUDE_HAS_NORMAL || OCCLUDE_FOG || OCCLUDE_HOST)
#define OCCLUDE_DITHERED (OCCLUDE_MASKED && OCCLUDE_PREMULTIPLIED)

OCCLUDE_PASSED vec4 occlude_tint;
#if OCCLUDE_HOST
flat OCCLUDE_PASSED int occlude_passed_slot;
#endif
#if OCCLUDE_TEXTURED || OCCLUDE_HOST
OCCLUDE_PASSED vec2 occlude_uv;
#endif
#if OCCLUDE_HAS_NORMAL
OCCLUDE_PASSED vec3 occlude_smooth_normal;
#endif
#if OCCLUDE_HAS_OFFSET
OCCLUDE_PASSED vec3 occlude_offset;  // from the camera, along the world's axes
#endif
#if OCCLUDE_DITHERED
flat OCCLUDE_PASSED float occlude_dither_shift;
#endif
