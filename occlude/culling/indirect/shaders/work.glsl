// One view's working memory. The *_at uniforms say where its arrays start, in words.
layout(std430, binding = 0) coherent buffer Work { uint work[]; };

// The header. The first four words are the draw command for the boxes.
const uint BOX_COUNT = 1u, OBJECTS = 4u, TRIANGLES = 5u, BOXES = 6u;

uniform uint passed_at;  // for each box under test
