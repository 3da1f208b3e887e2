uniform vec4 light;  // the direction to the sun, and the share of ambient light

float brightness(vec3 unit_normal) {
    float sky = 0.88 + 0.12 * unit_normal.y;
    return mix(max(dot(unit_normal, light.xyz), 0.0), sky, light.w);
}
