/* Reads a code log, finished or still growing. It allocates nothing and borrows the bytes. */
#ifndef COMMON_LOG_READER_H
#define COMMON_LOG_READER_H

#include "common/code_record.h"

struct log_reader {
    struct cursor bytes;
    struct jitagent_log_header header; /* as it was on opening */
    uint64_t limit;                    /* lower it to read only the start of the log */
    bool wants_events;                 /* set it, or runtime events are passed over */
    const char *damage;                /* what is wrong at `bytes.at`, or NULL */
};

/* `bytes` is aligned to eight. */
bool log_reader_open(struct log_reader *log, struct cursor bytes);

/* False when nothing more has been committed, or at damage. */
bool log_reader_next(struct log_reader *log, struct code_record *record);

#endif
