/* What a perf.data says about its recording, in its header or, in pipe form, in records. */
#ifndef TOOLS_FORMATS_PERF_HEADER_H
#define TOOLS_FORMATS_PERF_HEADER_H

#include "tools/base/hash.h"
#include "tools/base/memory.h"
#include "tools/formats/perf_record.h"

struct perf_file_event {
    struct perf_event_attr attributes;
    char *name;
};

struct perf_file_build_id {
    char *path;
    struct build_id build_id;
};

/* All zeros is an empty header. */
struct perf_header {
    VECTOR(struct perf_file_event) events;
    struct word_map event_of_id; /* to the event's index plus one */
    VECTOR(struct perf_file_build_id) build_ids;
    unsigned own_version; /* 0 unless `record` wrote the file */
    char *command;        /* these may be NULL */
    char *host_name;
    char *kernel_release;
    char *architecture;
    VECTOR(uint8_t) tracing_data; /* see tracing_data.h */
    int64_t wall_clock_offset;    /* wall time less record time, or 0 if unknown */
    bool is_cut;                  /* in file form: it ends before all that its head promises */
};

/* Reads the header of the file form and returns its data section; a failed cursor on damage. */
struct cursor perf_header_read_file(struct perf_header *header, struct cursor file);

/* Takes what it can use from one of the records that perf adds. */
void perf_header_apply_record(struct perf_header *header, uint32_t type, struct cursor record);

void perf_header_set_tracing_data(struct perf_header *header, struct cursor data);

void perf_header_free(struct perf_header *header);

#endif
