/* Writes a perf.data in pipe form: append-only, so that it is whole up to any cut. */
#ifndef TOOLS_FORMATS_PERF_WRITER_H
#define TOOLS_FORMATS_PERF_WRITER_H

#include "tools/base/error.h"
#include "tools/formats/perf_record.h"

struct perf_writer;

/* NULL after an error. Events come first, then `begin`, then records in time order. */
struct perf_writer *perf_writer_create(const char *path, struct error *error);
void perf_writer_add_event(struct perf_writer *writer, const struct perf_event_attr *attributes,
                           const char *name, const uint64_t *ids, size_t id_count);
/* After the events, if there are tracepoints among them; see tracing_data.h. */
void perf_writer_add_tracing_data(struct perf_writer *writer, struct cursor data);
void perf_writer_add_kernel_build_id(struct perf_writer *writer, const struct build_id *build_id);
void perf_writer_begin(struct perf_writer *writer, char *const command[], struct error *error);

/* Room for a record of up to 65535 bytes, whose header tells `commit` its size. */
void *perf_writer_reserve(struct perf_writer *writer);
void perf_writer_commit(struct perf_writer *writer);
void perf_writer_add(struct perf_writer *writer, struct cursor record);

/* While the disk is full, up to 64 MB wait in memory, and each flush tries again. */
bool perf_writer_waits_for_room(const struct perf_writer *writer);

/* These return false once a write has failed for good, which was then reported. */
bool perf_writer_flush(struct perf_writer *writer, struct error *error);
bool perf_writer_close(struct perf_writer *writer, struct error *error);

#endif
