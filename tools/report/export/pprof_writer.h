/* Builds the protocol buffer of pprof, piece by piece. The numbers of the fields are those of
 * profile.proto in github.com/google/pprof. */
#ifndef TOOLS_REPORT_EXPORT_PPROF_WRITER_H
#define TOOLS_REPORT_EXPORT_PPROF_WRITER_H

#include "tools/report/export/stack_tables.h"

struct value_type {
    const char *type, *unit;
};

static inline const char *unit_name(enum period_unit unit)
{
    return unit == PERIOD_NANOSECONDS ? "nanoseconds" : unit == PERIOD_BYTES ? "bytes" : "count";
}

struct pprof_writer {
    struct stack_tables tables;
    struct protobuf sample, part;
};

struct pprof_writer pprof_begin(const struct view *view);

void pprof_add_sample_type(struct pprof_writer *writer, struct value_type type);
void pprof_set_period(struct pprof_writer *writer, struct value_type type, uint64_t period);
void pprof_add_comment(struct pprof_writer *writer, const char *text);

/* For the next sample. One without a value is left out. */
void pprof_add_label(struct pprof_writer *writer, const char *key, const char *value);

/* It has the stack of `sample`, and a value for each sample type. */
void pprof_add_sample(struct pprof_writer *writer, const struct profile_sample *sample,
                      const uint64_t *values, size_t count);

/* Frees the writer, and returns the message, which is not compressed yet. */
struct protobuf pprof_finish(struct pprof_writer *writer, uint64_t wall_start_time);

#endif
