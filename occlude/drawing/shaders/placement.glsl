// What every vertex shader starts with, the library's and a game's alike.

// Four texels per object: three columns of its world matrix, then what float32 dropped from the
// translation, with the colour's bytes in w.
uniform usamplerBuffer occlude_records;
uniform vec3 occlude_origin[2];  // the camera's position, split in the same way
uniform mat4 occlude_to_clip;  // from around the camera
uniform float occlude_handedness;  // -1 for mirrored objects

#if OCCLUDE_DEFORMED
layout(location = 0) in vec3 occlude_stored_position;
layout(location = 1) in vec3 occlude_stored_normal;
vec3 position, normal;  // deform.glsl sets them
#else
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;  // for lines, the other end
#define occlude_stored_position position
#endif
layout(location = 2) in vec2 uv;
layout(location = 3) in vec4 vertex_color;
layout(location = 4) in uint occlude_entry;  // the page of its texture in the top byte
#define occlude_slot int(occlude_entry & 0xffffffu)

invariant gl_Position;

uvec4 occlude_texel(int index) {
    return texelFetch(occlude_records, occlude_slot * 4 + index);
}

mat3x4 occlude_columns() {
    return mat3x4(uintBitsToFloat(occlude_texel(0)), uintBitsToFloat(occlude_texel(1)), uintBitsToFloat(occlude_texel(2)));
}

vec3 occlude_world(vec3 local) {
    return vec4(local, 1.0) * occlude_columns();
}

vec3 occlude_from_camera(vec3 local) {
    mat3x4 columns = occlude_columns();
    // The max keeps a compiler from regrouping the sums, which would lose the small parts.
    vec3 coarse = max(vec3(columns[0].w, columns[1].w, columns[2].w) - occlude_origin[0], -3e38);
    return local * mat3(columns) + (coarse + (uintBitsToFloat(occlude_texel(3).xyz) - occlude_origin[1]));
}

vec4 occlude_clip(vec3 local) {
    return occlude_to_clip * vec4(occlude_from_camera(local), 1.0);
}

vec3 occlude_normal(vec3 local) {
    // The cofactor matrix turns normals rightly under any scale, and needs no inverse.
    mat3 m = mat3(occlude_columns());
    vec3 turned = occlude_handedness * local * mat3(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1]));
    return turned * inversesqrt(max(dot(turned, turned), 1e-37));  // a scale of zero must not give NaN
}

vec4 occlude_color() {
    return vec4((occlude_texel(3).wwww >> uvec4(0, 8, 16, 24)) & 255u) / 255.0;
}
