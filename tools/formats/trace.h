/* The trace directory: its file names and its manifest. See docs/reference/formats.md. */
#ifndef TOOLS_FORMATS_TRACE_H
#define TOOLS_FORMATS_TRACE_H

#include "tools/base/message.h"

#define TRACE_VERSION "1"

#define TRACE_MANIFEST "manifest"
#define TRACE_SAMPLES "perf.data"
#define TRACE_LOGS "logs"
#define TRACE_VDSO "vdso"
#define TRACE_GLUE "glue"
#define TRACE_KERNEL_SYMBOLS "kallsyms"
#define TRACE_PROFILE "profile"
#define TRACE_SURVIVORS "survivors"
#define TRACE_NEXT_SURVIVORS "next-survivors" /* beside the windows */
#define TRACE_SPOOL "spool"                   /* beside the windows */
#define TRACE_WINDOW_PREFIX "window-"

#define MANIFEST_VERSION "jitagent-trace"
#define MANIFEST_BOOT "boot"
#define MANIFEST_ARCHITECTURE                                                                      \
    "architecture" /* for people and scripts; each file also has its own */
#define MANIFEST_START "start"
#define MANIFEST_WALL_START "wall-start"
#define MANIFEST_END "end"
#define MANIFEST_BLOCKER "blocker"
#define MANIFEST_NO_AGENT "no-agent"
#define MANIFEST_LOST_MAPPINGS "lost-mappings"
#define MANIFEST_THROTTLED "throttled" /* the numbers of a struct profile_throttling */
#define MANIFEST_WARNING "warning"

#define GLUE_HELPER "helper"
#define GLUE_STUB "stub"
#define GLUE_UNKNOWN_STUB "-"

/* Whether `path` is a directory with a manifest, of any version. */
bool trace_is_one(const char *path);

/* Fails if the trace is from a newer jitagent. */
bool trace_check_version(const char *trace, struct error *error);

/* A new trace that has taken the place of what was there. */
struct trace_claim {
    char *path;     /* absolute */
    char *previous; /* where the earlier trace waits, or NULL */
    bool was_empty_directory;
    bool is_continued; /* it has the windows of an earlier recording */
    int lock;          /* a descriptor of the directory, or -1 */
};

/* Makes the directory and its manifest. It refuses to replace anything but a trace or an empty
 * directory, and what another process has claimed. Then either keep it, so that the earlier trace
 * becomes PATH.old, or undo it. */
bool trace_claim(struct trace_claim *claim, const char *path, struct error *error);
/* The same, but a directory of windows stays as it is, to be added to. */
bool trace_claim_for_windows(struct trace_claim *claim, const char *path, struct error *error);
void trace_claim_keep(struct trace_claim *claim, struct error *error);
void trace_claim_undo(struct trace_claim *claim, struct error *error);

/* Before keeping it: lets nobody replace the trace for as long as this process lives. Its
 * forks have no share in that. A process does this for one trace. */
void trace_claim_prolong(const struct trace_claim *claim);

/* The manifest's lines are "KEY VALUE". The first value for `key`, to be freed; or NULL. */
char *trace_entry(const char *trace, const char *key);
typedef void manifest_handler(void *context, const char *value);
void trace_each_entry(const char *trace, const char *key, manifest_handler *handler, void *context);
/* The same for another of its files that has such lines. */
void trace_each_line(const char *trace, const char *name, const char *key,
                     manifest_handler *handler, void *context);
void trace_add_entry(const char *trace, const char *key, const char *value);
void trace_print_entry(const char *trace, const char *key, const char *format, ...) PRINTF_LIKE(3);

/* 0 if there is no such fact. */
uint64_t trace_number(const char *trace, const char *key);

#endif
