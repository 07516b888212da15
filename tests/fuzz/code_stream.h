/* Feeds a stream of records to everything that takes one. */
#ifndef TESTS_FUZZ_CODE_STREAM_H
#define TESTS_FUZZ_CODE_STREAM_H

#include "tests/fuzz/fuzz.h"

#include "common/image/image.h"
#include "tools/image/line_program.h"
#include "tools/space/jit_code.h"

static inline void use_stream(struct code_stream *stream)
{
    struct jit_map timed = {0};
    struct jit_map timeless = {0};
    struct image image = {0};
    uint32_t last_id = 0;
    for (const struct code_record *record; (record = code_stream_next(stream, UINT64_MAX));) {
        struct code_record harmless = *record;
        harmless.path = ""; /* keeps this machine's files out of it */
        jit_map_apply(&timed, record, stream, &last_id);
        jit_map_apply_timeless(&timeless, record, stream, &last_id);
        image_apply(&image, &harmless);
    }
    struct debug_sections debug;
    image_finish(&image, true);
    image_write_assembly(&image, nowhere());
    debug_sections_build(&debug, &image);
    debug_sections_free(&debug);
    image_free(&image);
    jit_map_clear(&timed);
    jit_map_clear(&timeless);
}

#endif
