/* An open code log, jitdump or perf map, read as one kind of record. */
#ifndef TOOLS_SPACE_CODE_STREAM_H
#define TOOLS_SPACE_CODE_STREAM_H

#include "common/log_reader.h"
#include "tools/base/mapped_file.h"
#include "tools/base/message.h"
#include "tools/formats/jitdump.h"
#include "tools/formats/perf_map.h"

/* From the poorest to the best. */
enum source_format {
    SOURCE_NONE,
    SOURCE_PERF_MAP,
    SOURCE_JITDUMP,
    SOURCE_LOG,
};

/* A preview of a load with JITAGENT_CODE_LATE, which comes again as itself at its own time. */
#define CODE_RECORD_PREVIEW ((enum jitagent_log_type)0x100)

/* Code keeps its names and bytes in the file, so it holds a reference. */
struct code_stream {
    unsigned references;
    enum source_format format;
    const struct roots *roots;
    char *path;
    struct mapped_file file;
    const struct warnings *warnings;
    struct log_reader log;
    struct jitdump dump;
    struct perf_map map;
    uint64_t size_time;  /* when the size was last taken */
    bool is_growing;     /* its size tells how far it goes */
    uint16_t code_flags; /* for the loads of a format that has none */
    bool has_peeked;
    bool has_late_code;
    bool has_preview;
    bool told_of_damage;
    struct code_record peeked;
    struct log_reader ahead; /* reads on for previews */
    struct code_record preview;
    uint64_t untold_drops;
    size_t released;
};

/* Goes by the names that the files' readers have always asked for, and gives the pid in them. */
enum source_format source_format_of(const char *file_name, uint32_t *pid);

/* NULL after a warning. A perf map cannot be followed `live`. */
struct code_stream *code_stream_open(const struct roots *roots, const char *path, bool live,
                                     const struct warnings *warnings);

/* The part of its parent's log that a fork child inherits; NULL if there is none. */
struct code_stream *code_stream_open_parent(const struct code_stream *child);

/* The next record if it is not later than `time`, or a preview; valid until the next call. */
const struct code_record *code_stream_next(struct code_stream *stream, uint64_t time);

/* Where the last record stands, as ":LINE" or " at offset N"; the caller frees it. */
char *code_stream_place(const struct code_stream *stream);

void code_stream_release(struct code_stream *stream);

#endif
