/* The files in a directory that tell of JIT code, found by pid and read as they grow. */
#ifndef TOOLS_SPACE_CODE_SOURCE_H
#define TOOLS_SPACE_CODE_SOURCE_H

#include "common/procfs.h"
#include "tools/base/message.h"
#include "tools/base/strings.h"
#include "tools/space/code_stream.h"
#include "tools/space/container.h"

/* A file that was found. */
struct code_source {
    char *path;
    uint32_t pid; /* of a log, as its process knows it; otherwise as the recorder does */
    enum source_format format;
    uint64_t created;         /* 0 if its records have no monotonic times */
    uint64_t began, ended;    /* of a segment of a log, as its header had them when it was found */
    uint64_t key;             /* in `by_pid` */
    bool used;                /* a process has read it */
    bool is_inherited;        /* and that was a fork child */
    struct code_source *next; /* an older or newer one with the same pid */
};

struct source_directory {
    char *path;
    bool has_only_logs; /* only they tell for sure whose they are */
    int hold;           /* a descriptor with our lock on its segments, or 0 */
    ino_t held_inode;
};

struct code_sources {
    VECTOR(struct source_directory) directories;
    bool live;                  /* the files are still being written */
    char boot_id[BOOT_ID_SIZE]; /* of the recording; logs from another boot are passed over */
    uint32_t pid_namespace;     /* of the recording, or 0 if all pids are taken to be its own */
    struct word_map by_pid;     /* with the namespace if it is another; to the first of a list */
    struct strings seen;        /* file names */
    uint64_t last_change;
    const struct warnings *warnings;
    const struct roots *roots; /* or NULL */
    uint64_t needed_since;
};

void code_sources_add_directory(struct code_sources *sources, const char *directory);
/* For a directory that other processes share. False if it is known already. */
bool code_sources_add_log_directory(struct code_sources *sources, const char *directory);
void code_sources_free(struct code_sources *sources);

/* Keeps agents from removing the segments of logs that speak of this time or later, in all live
 * directories. That outlasts `code_sources_free`, since a merge follows the recording. */
void code_sources_hold(struct code_sources *sources, uint64_t since);

/* Looks for new files. It is cheap when there are none. */
void code_sources_scan(struct code_sources *sources);

/* `pid` is 0 for the one that the file names itself. */
void code_sources_add_file(struct code_sources *sources, const char *path, uint32_t pid);

/* The name under which a copy of the file is found again for its process; to be freed. */
char *code_source_file_name(const struct code_source *source);

/* Forgets the directories in roots that were let go, and the files that are gone unless
 * `is_needed` says otherwise. */
void code_sources_prune(struct code_sources *sources,
                        bool (*is_needed)(void *context, const struct code_source *),
                        void *context);

enum source_format code_sources_best_format(const struct code_sources *sources, uint32_t pid);
bool code_sources_have(const struct code_sources *sources, uint32_t pid, enum source_format format);

/* The first segment of the log of `last` that was created after `after` and had not ended before
 * `since`; `last` if there is no other before it. */
struct code_source *code_sources_next_segment(const struct code_sources *sources,
                                              struct code_source *last, uint64_t after,
                                              uint64_t since);

/* Among the files of `pid` in the best format, the newest that was created in [since, until], or
 * has no times; or NULL. */
struct code_source *code_sources_find(const struct code_sources *sources, uint32_t pid,
                                      const struct container *container, uint64_t since,
                                      uint64_t until);

#endif
