/* Reads a code log, finished or still growing. It allocates nothing and borrows the bytes. */
#ifndef COMMON_LOG_READER_H
#define COMMON_LOG_READER_H

#include "common/code_record.h"

struct log_reader {
    struct cursor bytes;
    struct jitagent_log_header header; /* as it was on opening */
    uint64_t limit;                    /* lower it to read only the start of the log */
    bool wants_events;                 /* set it, or runtime events are passed over */
    bool has_disowned;
    const char *damage; /* what is wrong at `bytes.at`, or NULL */
};

/* `bytes` is aligned to eight. */
bool log_reader_open(struct log_reader *log, struct cursor bytes);

/* False when there is no more, or at damage. Raise `bytes.size` to follow a file that grows. A
 * segment that lacks its last records ends with an unload of what they may have replaced. */
bool log_reader_next(struct log_reader *log, struct code_record *record);

/* For a record whose size is sound. False if it is malformed, or of a later writer's type. */
bool log_record_parse(const struct jitagent_log_record *stored, struct code_record *record);

#endif
