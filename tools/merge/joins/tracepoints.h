/* Makes sense of the raw bytes of tracepoint samples, by the recording's tracing data. */
#ifndef TOOLS_MERGE_JOINS_TRACEPOINTS_H
#define TOOLS_MERGE_JOINS_TRACEPOINTS_H

#include "tools/merge/names/symbolizer.h"

struct tracepoints;

/* Warns about damage, and keeps what it could read. */
struct tracepoints *tracepoints_open(struct cursor tracing_data, const struct warnings *warnings);
void tracepoints_close(struct tracepoints *tracepoints);

/* Below, `id` is the config of the tracepoint's event. */

/* "SYSTEM:NAME", for the caller to free; NULL if the tracepoint is not described. */
char *tracepoint_name(const struct tracepoints *tracepoints, uint64_t id);

/* What a sample has as its `details` until `tracepoints_finish`; 0 if the bytes do not fit. */
uint32_t tracepoint_keep(struct tracepoints *tracepoints, uint64_t id, struct cursor raw);

/* Turns the `details` of the profile's samples into their text. */
void tracepoints_finish(struct tracepoints *tracepoints, struct cursor tracing_data,
                        struct symbolizer *symbolizer);

/* Its size is 0 if there is no such field. */
struct raw_field {
    uint32_t offset;
    uint32_t size;
    bool is_indirect; /* it holds the place and the size of its value */
};

struct raw_field tracepoint_field(const struct tracepoints *tracepoints, uint64_t id,
                                  const char *name);

/* The value's bytes; a failed cursor if they are not in `raw`. */
struct cursor raw_field_bytes(struct raw_field field, struct cursor raw);

static inline uint64_t raw_field_number(struct raw_field field, struct cursor raw)
{
    struct cursor bytes = raw_field_bytes(field, raw);
    return cursor_unsigned(&bytes, bytes.size);
}

#endif
