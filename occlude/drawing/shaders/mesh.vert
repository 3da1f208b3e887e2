// Four texels per item: three columns of its world matrix, then what float32 dropped from the
// translation, with the colour's bytes in w.
uniform usamplerBuffer records;
uniform vec3 origin[2];  // the camera's position, split in the same way
uniform mat4 view_projection;  // from around the camera to clip space
uniform float point_size;
uniform float depth_scale;  // 0.5, or 1 where clip-space depth runs from 0 to 1
uniform float handedness;  // -1 for mirrored items

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;  // for lines, the other end
layout(location = 2) in vec2 uv;
layout(location = 3) in vec4 vertex_color;
layout(location = 4) in int slot;

invariant gl_Position;
out vec4 color;
#if LINES
flat out vec2 depth_limits;
#endif
#if TEXTURED
out vec2 texture_position;
#endif
#if FLAT
out vec3 place;
#elif SMOOTH && DOUBLE_SIDED
out vec2 sides;
#endif

void main() {
    vec4 x = uintBitsToFloat(texelFetch(records, slot * 4));
    vec4 y = uintBitsToFloat(texelFetch(records, slot * 4 + 1));
    vec4 z = uintBitsToFloat(texelFetch(records, slot * 4 + 2));
    uvec4 rest = texelFetch(records, slot * 4 + 3);

    // The max keeps a compiler from regrouping the sums, which would lose the small parts.
    vec3 offset = max(vec3(x.w, y.w, z.w) - origin[0], -3e38) + (uintBitsToFloat(rest.xyz) - origin[1]);
    mat3 linear = mat3(x.xyz, y.xyz, z.xyz);
    vec3 around_camera = position * linear + offset;
    gl_Position = view_projection * vec4(around_camera, 1.0);
#if POINTS
    gl_PointSize = point_size;
#elif LINES
    vec4 other_end = view_projection * vec4(normal * linear + offset, 1.0);
    vec2 ends = vec2(gl_Position.z / gl_Position.w, other_end.z / other_end.w);
    ends = gl_DepthRange.near + gl_DepthRange.diff * (ends * depth_scale + (1.0 - depth_scale));
    bool in_front = min(gl_Position.w, other_end.w) > 0.0;
    depth_limits = in_front ? vec2(min(ends.x, ends.y), max(ends.x, ends.y)) : vec2(0.0, 1.0);
#endif

    color = vec4((rest.wwww >> uvec4(0, 8, 16, 24)) & 255u) / 255.0;
#if VERTEX_COLORS
    color *= vertex_color;
#endif
#if TEXTURED
    texture_position = uv;
#endif
#if FLAT
    place = around_camera;
#elif SMOOTH
    // The cofactor matrix turns normals rightly under any scale, and needs no inverse.
    vec3 facing = handedness * normal * mat3(cross(y.xyz, z.xyz), cross(z.xyz, x.xyz), cross(x.xyz, y.xyz));
#if DOUBLE_SIDED
    sides = vec2(brightness(facing), brightness(-facing));
#else
    color.rgb *= brightness(facing);
#endif
#endif
}
