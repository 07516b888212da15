/* The file systems of processes that do not share ours.
 *
 * A file in one has a path such as "/[container 4242]/usr/lib/libc.so.6": the name of the root,
 * then the path as the process sees it. Whatever is made from such a path stays inside that root,
 * since only `path_split` finds it again, and `path_open` lets no link and no ".." lead out. */
#ifndef TOOLS_BASE_ROOTS_H
#define TOOLS_BASE_ROOTS_H

#include "tools/base/held_files.h"
#include "tools/base/memory.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/types.h>

struct root {
    char name[48];
    pid_t pid; /* the process that it was found through, and when that started */
    uint64_t start_ticks;
    int directory; /* -1 once it is let go, or if it could not be found again */
    int mounts;    /* keeps what is mounted in it there after its last process has ended */
    uint64_t identity[3];
    bool is_released;
};

/* All zeros to begin with. A merge needs those of its recording, which alone can still open the
 * files of a container that has ended, and those that were deleted. */
struct roots {
    VECTOR(struct root *) all;
    struct root own;
    struct held_files held_files;
};

struct rooted_path {
    const struct root *root; /* NULL for our own */
    const char *inside;      /* as the process sees it */
};

void roots_free(struct roots *roots);

/* The root of a process; NULL for our own. False if the process is gone or closed to us. */
bool root_of_process(struct roots *roots, pid_t pid, const struct root **root);

/* A root that was named in an earlier run, or in this one. If it is not held and its process is
 * gone, no file can be found in it. A `pid` of 0 seeks no process. */
const struct root *root_named(struct roots *roots, const char *name, pid_t pid,
                              uint64_t start_ticks);

/* Lets go of each root for which `is_needed` says false, so that its mounts can end. The next root
 * that is found takes its place in memory. */
void roots_release(struct roots *roots, bool (*is_needed)(void *context, const struct root *root),
                   void *context);

/* To be freed. `root` may be NULL, and a path that is not absolute stays as it is. */
char *path_in_root(const struct root *root, const char *path);

/* The reverse. It borrows `path`, and without `roots` every path is in our own. */
struct rooted_path path_split(const struct roots *roots, const char *path);

/* open and stat, for any path. In a root, only regular files and directories are opened, unless
 * `flags` has O_PATH. */
int path_open(struct rooted_path path, int flags);
bool path_status(struct rooted_path path, struct stat *status);

#endif
