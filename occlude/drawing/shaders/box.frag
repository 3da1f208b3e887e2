out vec4 unwritten;

void main() {
    unwritten = vec4(1.0);  // a compatibility context may have the alpha test on
}
