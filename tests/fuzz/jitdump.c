#include "tests/fuzz/code_stream.h"

static void fuzz(struct cursor input)
{
    struct code_stream stream = {.references = 1, .format = SOURCE_JITDUMP};
    if (jitdump_open(&stream.dump, input))
        use_stream(&stream);
}
