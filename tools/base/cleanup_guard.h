/* A process that tidies up after us however we end, SIGKILL included. */
#ifndef TOOLS_BASE_JANITOR_H
#define TOOLS_BASE_JANITOR_H

#include <stdbool.h>
#include <sys/types.h>

/* All zeros is none. */
struct janitor {
    pid_t pid;
    int line;
};

/* `tidy` runs in a fork of this moment, without our descriptors. False after an error. */
bool janitor_hire(struct janitor *janitor, void (*tidy)(const void *context), const void *context);

/* We have tidied up ourselves, or want things left as they are. */
void janitor_dismiss(struct janitor *janitor);

/* A private directory under $TMPDIR or /tmp that does not outlive us. */
struct scratch {
    char *path;
    struct janitor janitor;
};

/* `scratch_remove` must follow, also after a failure. */
bool scratch_make(struct scratch *scratch);
void scratch_remove(struct scratch *scratch);

const char *temporary_directory(void);

#endif
