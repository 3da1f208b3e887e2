uniform mat4 box_matrix;

layout(location = 0) in vec3 corner;

void main() {
    gl_Position = box_matrix * vec4(corner, 1.0);
}
