/* The recordings that some paths stand for, and when each was made. */
#ifndef TOOLS_REPORT_HISTORY_PARTS_H
#define TOOLS_REPORT_HISTORY_PARTS_H

#include "tools/formats/profile.h"

enum part_kind {
    PART_IS_PROFILE,
    PART_IS_PPROF,
    PART_IS_UNMERGED,
};

struct part {
    char *path;
    enum part_kind kind;
    bool is_listed;      /* found in a folder, and not named by the user */
    uint64_t start, end; /* on the wall clock, after `parts_date`; 0 if unknown */
    size_t order;
};

struct parts {
    VECTOR(struct part) list;
    struct word_map seen; /* a recording that is given twice counts once */
};

/* A folder of windows, traces or pprof files gives all of those; any other path gives itself. */
void parts_add(struct parts *parts, const char *path);

/* Finds their times without reading their samples, and puts them in order, the undated last. */
void parts_date(struct parts *parts);

void parts_free(struct parts *parts);

struct paths {
    VECTOR(char *) list;
};

/* What a folder holds, by name: its windows or traces, or else its pprof files. */
struct paths list_recordings(const char *folder);
void paths_free(struct paths *paths);

bool path_is_window(const char *path);

#endif
