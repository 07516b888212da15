/* Which windows of a long recording are kept. */
#ifndef TOOLS_RECORD_TRACE_RETENTION_H
#define TOOLS_RECORD_TRACE_RETENTION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Each limit that is not 0 holds. */
struct retention {
    uint64_t count;
    uint64_t age; /* nanoseconds since a window ended */
    uint64_t bytes;
};

/* Limits with commas between, as in "30", "12h" or "7d,2GB". */
bool parse_retention(struct retention *retention, const char *text);

/* Of windows that are given oldest first, how many are to go. The last one always stays. */
size_t count_expired(const struct retention *retention, char *const *windows, size_t count);

#endif
