// A game's own numbers for each object.

uniform samplerBuffer occlude_data_rows;
uniform int occlude_data_width;

vec4 occlude_data(int index) {
    if (index >= occlude_data_width) return vec4(0.0);
    return texelFetch(occlude_data_rows, occlude_slot * occlude_data_width + index);
}
