#include "tests/fuzz/code_stream.h"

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
    struct code_stream stream = {.references = 1, .format = SOURCE_LOG};
    if (log_reader_open(&stream.log, cursor_over(bytes, input.size)))
        use_stream(&stream);
    free(bytes);
}
