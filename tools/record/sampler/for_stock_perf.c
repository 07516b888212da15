#include "tools/record/sampler/for_stock_perf.h"

#include "common/text.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    TRAILER_SIZE = 32,        /* thread, time, CPU and identifier */
    LINES_BEFORE_TEXT = 2000, /* older kernels list their per-CPU variables first */
};

static uint64_t kernel_start(void)
{
    FILE *symbols = fopen("/proc/kallsyms", "re");
    char line[512];
    uint64_t address = 0;
    for (int count = 0; symbols && count < LINES_BEFORE_TEXT && fgets(line, sizeof line, symbols);
         count++) {
        if (ends_with(line, " _text\n")) {
            address = strtoull(line, NULL, 16);
            break;
        }
    }
    if (symbols)
        fclose(symbols);
    return address;
}

void write_kernel_mapping(struct perf_writer *writer, uint64_t id)
{
    uint64_t start = kernel_start();
    const struct {
        struct perf_event_header header;
        uint32_t pid, tid;
        uint64_t start, size, offset;
        char path[24];
        uint64_t thread, time, cpu, identifier;
    } record = {
        {PERF_RECORD_MMAP, PERF_RECORD_MISC_KERNEL, sizeof record},
        UINT32_MAX,
        0,
        start,
        ~start,
        start,
        "[kernel.kallsyms]_text",
        .identifier = id,
    };
    if (start)
        perf_writer_add(writer, cursor_over(&record, sizeof record));
}

void write_mapping(struct perf_writer *writer, const struct perf_record *record)
{
    const char *path = record->mapping.path;
    if (!starts_with(path, PERF_MEMFD_PREFIX)) {
        perf_writer_add(writer, record->bytes);
        return;
    }
    const size_t added = 8;
    size_t before = (size_t)((const uint8_t *)path - record->bytes.data);
    size_t after = record->bytes.size - before - TRAILER_SIZE;
    uint8_t *bytes = memset(perf_writer_reserve(writer), 0, record->bytes.size + added);
    memcpy(bytes, record->bytes.data, before);
    memcpy(bytes + before, PERF_ANONYMOUS_PATH, sizeof PERF_ANONYMOUS_PATH);
    memcpy(bytes + before + sizeof PERF_ANONYMOUS_PATH, path, after);
    memcpy(bytes + before + after + added, path + after, TRAILER_SIZE);
    ((struct perf_event_header *)bytes)->size = (uint16_t)(record->bytes.size + added);
    perf_writer_commit(writer);
}
