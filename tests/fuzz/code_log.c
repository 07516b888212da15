#include "tests/fuzz/code_stream.h"

#include "common/live_code.h"

/* A fuzzer would never get past the checksums. */
static void mend_checksums(uint8_t *bytes, size_t size, size_t first)
{
    struct jitagent_log_record head;
    for (size_t at = first; at + sizeof head <= size; at += head.size) {
        memcpy(&head, bytes + at, sizeof head);
        if (head.size < sizeof head || head.size > size - at)
            return;
        head.checksum = jitagent_log_checksum(bytes + at, head.size);
        memcpy(bytes + at, &head, sizeof head);
    }
}

static bool check_record(void *unused, const struct jitagent_log_record *stored)
{
    (void)unused;
    if (jitagent_log_checksum(stored, stored->size) != stored->checksum)
        abort();
    return true;
}

static void boil_down(struct log_reader log)
{
    struct live_code live = {0};
    log.wants_events = true;
    for (struct code_record record; log_reader_next(&log, &record);)
        live_code_apply(&live, &record);
    live_code_each(&live, check_record, NULL);
    live_code_free(&live);
}

static void fuzz(struct cursor input)
{
    uint8_t *bytes = copy_bytes(input.data, input.size);
    struct code_stream stream = {.references = 1, .format = SOURCE_LOG};
    if (log_reader_open(&stream.log, cursor_over(bytes, input.size))) {
        mend_checksums(bytes, input.size, stream.log.bytes.at);
        boil_down(stream.log);
        use_stream(&stream);
    }
    free(bytes);
}
