/* The files in a directory that tell of JIT code, found by pid and read as they grow. */
#ifndef TOOLS_SPACE_CODE_SOURCE_H
#define TOOLS_SPACE_CODE_SOURCE_H

#include "common/procfs.h"
#include "tools/base/mapped_file.h"
#include "tools/base/strings.h"
#include "tools/formats/code_log.h"

/* A file that was found. */
struct code_source {
    char *path;
    uint32_t pid;
    uint64_t created;
    bool used;                /* a process has read it */
    struct code_source *next; /* an older or newer one with the same pid */
};

/* An open source. Code keeps its names and bytes in the file, so it holds a reference. */
struct code_stream {
    unsigned references;
    char *path;
    struct mapped_file file;
    struct code_log log;
    bool has_peeked;
    struct code_record peeked;
    size_t released;
};

struct code_sources {
    VECTOR(char *) directories;
    bool live;                  /* the files are still being written */
    char boot_id[BOOT_ID_SIZE]; /* of the recording; logs from another boot are passed over */
    struct word_map by_pid;     /* to the first of a list */
    struct strings seen;        /* file names */
    uint64_t last_change;
    size_t from_other_boots;
};

void code_sources_add_directory(struct code_sources *sources, const char *directory);
void code_sources_free(struct code_sources *sources);

/* Looks for new files. It is cheap when there are none. */
void code_sources_scan(struct code_sources *sources);

/* The newest source of `pid` that was created in [since, until]; or NULL. */
struct code_source *code_sources_find(const struct code_sources *sources, uint32_t pid,
                                      uint64_t since, uint64_t until);

/* NULL after a warning. */
struct code_stream *code_stream_open(const char *path, bool live);

/* The part of its parent's log that a fork child inherits; NULL if there is none. */
struct code_stream *code_stream_open_parent(const struct code_stream *child);

/* The next record if it is not later than `time`; valid until the next call. */
const struct code_record *code_stream_next(struct code_stream *stream, uint64_t time);

void code_stream_release(struct code_stream *stream);

#endif
