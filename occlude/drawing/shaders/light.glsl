uniform vec4 light;  // the direction to the sun, and the share of ambient light

float brightness(vec3 normal) {
    // A zero normal, from a scale of zero, must not become NaN.
    normal *= inversesqrt(max(dot(normal, normal), 1e-37));
    float sky = 0.88 + 0.12 * normal.y;
    return mix(max(dot(normal, light.xyz), 0.0), sky, light.w);
}
