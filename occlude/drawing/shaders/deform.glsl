// Morphs and skins a vertex. scene/animation/poses.py describes the tables.

uniform usamplerBuffer occlude_pose_headers;
uniform usamplerBuffer occlude_pose_entries;
uniform samplerBuffer occlude_pose_texels;

vec4 occlude_pose_texel(uvec4 entry, int index) {
    vec4 earlier = texelFetch(occlude_pose_texels, int(entry.x) + index);
    vec4 later = texelFetch(occlude_pose_texels, int(entry.y) + index);
    return mix(earlier, later, uintBitsToFloat(entry.z));
}

void occlude_pose_vertex(int vertex, inout vec3 posed_normal, out vec3 posed) {
    uvec4 header = texelFetch(occlude_pose_headers, occlude_slot);
    uvec4 entry = texelFetch(occlude_pose_entries, int(header.x));
    int sets = int(header.z);
    int targets = int(header.w);
    int at = int(header.y) + vertex * (1 + 2 * targets + 2 * sets);
    posed = texelFetch(occlude_pose_texels, at++).xyz;

    for (int target = 0; target < targets; target++, at += 2) {
        float weight = occlude_pose_texel(entry, target / 4)[target % 4];
        if (weight != 0.0) {
            posed += weight * texelFetch(occlude_pose_texels, at).xyz;
            posed_normal += weight * texelFetch(occlude_pose_texels, at + 1).xyz;
        }
    }
    if (sets == 0) return;

    mat3x4 columns = mat3x4(0.0);
    for (int set = 0; set < sets; set++, at += 2) {
        ivec4 firsts = (targets + 3) / 4 + 3 * ivec4(texelFetch(occlude_pose_texels, at));
        vec4 weights = texelFetch(occlude_pose_texels, at + 1);
        for (int k = 0; k < 4; k++) {
            if (weights[k] == 0.0) break;  // the heaviest come first
            int first = firsts[k];
            columns += weights[k] * mat3x4(
                occlude_pose_texel(entry, first), occlude_pose_texel(entry, first + 1), occlude_pose_texel(entry, first + 2)
            );
        }
    }
    posed = vec4(posed, 1.0) * columns;
    posed_normal = posed_normal * mat3(columns);
}

// In place of a position, such a mesh stores the vertex's number. gl_VertexID lacks the base vertex on some drivers.
void occlude_deform() {
    normal = occlude_stored_normal;
    occlude_pose_vertex(int(occlude_stored_position.x), normal, position);
#if OCCLUDE_LINES
    vec3 unused = vec3(0.0);
    occlude_pose_vertex(int(occlude_stored_normal.x), unused, normal);
#endif
}
