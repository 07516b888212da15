#include "tests/fuzz/fuzz.h"

#include "tools/merge/managed_lines.h"
#include "tools/space/jit_code.h"

/* A fuzzer would never get past the checksums. */
static void mend_checksums(uint8_t *bytes, size_t size)
{
    struct jitagent_log_record head;
    for (size_t at = sizeof(struct jitagent_log_header); at + sizeof head <= size;
         at += head.size) {
        memcpy(&head, bytes + at, sizeof head);
        if (head.size < sizeof head || head.size > size - at)
            return;
        head.checksum = jitagent_log_checksum(bytes + at, head.size);
        memcpy(bytes + at, &head, sizeof head);
    }
}

static void fuzz(struct cursor input)
{
    uint8_t *bytes = copy_bytes(input.data, input.size);
    mend_checksums(bytes, input.size);
    struct code_stream stream = {.references = 1};
    struct jit_map map = {0};
    uint32_t last_id = 0;
    if (code_log_open(&stream.log, "log", cursor_over(bytes, input.size))) {
        for (const struct code_record *record; (record = code_stream_next(&stream, UINT64_MAX));)
            jit_map_apply(&map, record, &stream, &last_id);
    }
    jit_map_each (code, &map) {
        fprintf(nowhere(), "%s %s %u %d", code->name, code->module ? code->module->path : "",
                il_offset_at(code->offsets, code->offset_count, 9),
                code->bytes ? code->bytes[code->size - 1] : 0);
    }
    jit_map_clear(&map);
    free(bytes);
}
