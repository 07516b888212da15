/* A process that tidies up after us however we end, SIGKILL included. */
#ifndef TOOLS_BASE_CLEANUP_GUARD_H
#define TOOLS_BASE_CLEANUP_GUARD_H

#include "tools/base/error.h"

#include <sys/types.h>

/* All zeros is none. */
struct cleanup_guard {
    pid_t pid;
    int line;
};

/* `tidy` runs in a fork of this moment, without our descriptors. False after an error. */
bool cleanup_guard_start(struct cleanup_guard *cleanup_guard, void (*tidy)(const void *context),
                         const void *context, struct error *error);

/* We have tidied up ourselves, or want things left as they are. */
void cleanup_guard_cancel(struct cleanup_guard *cleanup_guard);

/* A private directory under $TMPDIR or /tmp that does not outlive us. */
struct scratch {
    char *path;
    struct cleanup_guard cleanup_guard;
};

/* `scratch_remove` must follow, also after a failure. */
bool scratch_make(struct scratch *scratch, struct error *error);
void scratch_remove(struct scratch *scratch, struct error *error);

const char *temporary_directory(void);

#endif
