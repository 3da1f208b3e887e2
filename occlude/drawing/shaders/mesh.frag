#if OCCLUDE_SLOTS
flat in int slot;
#endif

layout(location = 0) out vec4 fragment;

void main() {
    fragment = occlude_shade();
#if OCCLUDE_SLOTS
    fragment = vec4((ivec4(slot) >> ivec4(0, 8, 16, 24)) & 255) / 255.0;
#elif OCCLUDE_OVERDRAW
    fragment = vec4(0.2, 0.085, 0.025, 1.0);
#endif
}
