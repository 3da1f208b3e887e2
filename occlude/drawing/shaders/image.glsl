// The material's texture, which is a page of an array texture wherever that is possible.

#if OCCLUDE_PAGED
uniform sampler2DArray occlude_image;
flat OCCLUDE_PASSED float occlude_page;

vec3 occlude_on_page(vec2 at) {
    return vec3(at, occlude_page);
}

// What a game's lookups in `occlude_texture` become.
vec4 occlude_paged_texture(vec2 at) {
    return texture(occlude_image, occlude_on_page(at));
}
#if OCCLUDE_IS_FRAGMENT
vec4 occlude_paged_texture(vec2 at, float bias) {
    return texture(occlude_image, occlude_on_page(at), bias);
}
#endif
#define occlude_paged_textureLod(at, level) textureLod(occlude_image, occlude_on_page(at), level)
#define occlude_paged_textureGrad(at, dx, dy) textureGrad(occlude_image, occlude_on_page(at), dx, dy)
#define occlude_paged_texelFetch(at, level) texelFetch(occlude_image, ivec3(at, occlude_page), level)
#define occlude_paged_textureSize(level) textureSize(occlude_image, level).xy
#elif OCCLUDE_TEXTURED
uniform sampler2D occlude_image;
#define occlude_on_page(at) (at)
#endif
