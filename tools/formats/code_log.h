/* Reads a code log, finished or still growing. */
#ifndef TOOLS_FORMATS_CODE_LOG_H
#define TOOLS_FORMATS_CODE_LOG_H

#include "common/cursor.h"
#include "tools/formats/code_record.h"

struct code_log {
    const char *path; /* for messages; borrowed, like the bytes */
    struct cursor bytes;
    struct jitagent_log_header header; /* as it was on opening */
    uint64_t limit;                    /* lower it to read only the start of the log */
    bool damaged;
};

/* `bytes` is aligned to eight. Warns and returns false if this is not a log that we can read. */
bool code_log_open(struct code_log *log, const char *path, struct cursor bytes);

/* False when nothing more has been committed, or, after one warning, at damage. */
bool code_log_next(struct code_log *log, struct code_record *record);

#endif
