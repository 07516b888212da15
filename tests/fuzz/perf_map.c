#include "tests/fuzz/code_stream.h"

static void fuzz(struct cursor input)
{
    struct code_stream stream = {
        .references = 1,
        .format = SOURCE_PERF_MAP,
        .map = {.path = "map", .text = copy_bytes(input.data, input.size), .size = input.size},
    };
    use_stream(&stream);
    free(stream.map.text);
    free(stream.map.last_line);
}
