// Follows every vertex shader, whose own `main` has been renamed.

#undef main
void main() {
#if OCCLUDE_DEFORMED
    occlude_deform();
#endif
#if OCCLUDE_PAGED
    occlude_page = float(occlude_entry >> 24);
#endif
#if OCCLUDE_STOCK
    occlude_pass_on(position, normal);
#endif
    occlude_main();
}
