/* One change to a process's JIT code, whichever kind of file told of it; or a runtime event. */
#ifndef COMMON_CODE_RECORD_H
#define COMMON_CODE_RECORD_H

#include "agent/include/jitagent.h"
#include "agent/include/jitagent_log.h"
#include "common/cursor.h"

/* The code at `code.method` is at `code.address` from now on. */
#define CODE_RECORD_MOVE JITAGENT_LOG_CODE_MOVE

/* The pointers are into the file, and valid while it is open. */
struct code_record {
    enum jitagent_log_type type;
    uint64_t time;
    uint32_t tid;
    const char *name;
    const struct jitagent_log_record *stored; /* as it stands in a log, or NULL */
    bool is_carried;                          /* over from before its segment, so no news */

    struct jitagent_log_module module; /* of a module record */
    const char *path;

    struct jitagent_log_code code; /* of a code record */
    const char *tier;
    const struct jitagent_offset *offsets;
    const uint8_t *bytes; /* `code.size` of them, or NULL */
    struct cursor lines;  /* for `source_line_next` */
    struct cursor extras; /* for `code_extra` */
    /* Of a jitdump: made to lie at the next multiple of 8 bytes behind the code. */
    struct cursor eh_frame;

    struct jitagent_log_event event; /* these two are for `event_record_read` */
    struct cursor event_body;
};

struct source_line {
    uint64_t address;
    uint32_t line;
    const char *file;
};

/* Reads one of a jitdump's debug entries. Start with `line` zeroed. */
static inline bool source_line_next(struct cursor *lines, struct source_line *line)
{
    line->address = cursor_u64(lines);
    line->line = cursor_u32(lines);
    cursor_u32(lines);
    const char *file = cursor_string(lines);
    if (!line->file || strcmp(file, "\xff") != 0) /* that stands for "the same file" */
        line->file = file;
    return !lines->failed;
}

#endif
