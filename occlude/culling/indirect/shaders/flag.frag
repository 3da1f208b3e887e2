layout(early_fragment_tests) in;

flat in uint box;

void main() {
    work[passed_at + box] = 1u;
}
