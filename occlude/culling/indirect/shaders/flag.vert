uniform mat4 box_matrix;

layout(location = 0) in vec3 low;
layout(location = 1) in vec3 high;

flat out uint box;

void main() {
    // Bit n of each mask is that coordinate of vertex n in a strip over the whole box.
    ivec3 corner = (ivec3(0x287a, 0x02af, 0x31e3) >> gl_VertexID) & 1;
    gl_Position = box_matrix * vec4(mix(low, high, bvec3(corner)), 1.0);
    box = uint(gl_InstanceID);
}
