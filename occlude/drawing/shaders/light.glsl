// As Light.packed lays it out.
uniform vec4 occlude_light[3];
#define occlude_to_sun occlude_light[0].xyz
#define occlude_sunlight occlude_light[1].rgb
#define occlude_ambient_light occlude_light[2].rgb
#define occlude_dimming occlude_light[0].w

vec3 occlude_light_on(vec3 unit_normal) {
    // The sky differs a little in each of six directions, so that walls in the shade can be told apart.
    const mat3 from_ahead = mat3(vec3(0.88, 0.86, 0.83), vec3(1.0), vec3(0.94, 0.94, 0.95));
    const mat3 from_behind = mat3(vec3(0.72, 0.75, 0.81), vec3(0.66, 0.63, 0.59), vec3(0.90, 0.90, 0.92));
    vec3 ahead = max(unit_normal, 0.0);
    vec3 behind = min(unit_normal, 0.0);
    vec3 sky = from_ahead * (ahead * ahead) + from_behind * (behind * behind);
    return occlude_sunlight * max(dot(unit_normal, occlude_to_sun), 0.0) + occlude_ambient_light * sky;
}
