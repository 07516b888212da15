/* The groups of checks, and how they tell what they find. */
#ifndef TOOLS_DOCTOR_CHECKS_H
#define TOOLS_DOCTOR_CHECKS_H

#include "common/basics.h"
#include "common/runtimes.h"
#include "tools/base/error.h"

#include <stdbool.h>
#include <sys/types.h>

enum verdict {
    FINE,
    LIMITED, /* recording works, but some feature does not */
    BROKEN,
};

struct findings {
    unsigned counts[BROKEN + 1];
};

void heading(const struct findings *findings, const char *format, ...) PRINTF_LIKE(2);
void finding(struct findings *findings, enum verdict verdict, const char *format, ...)
    PRINTF_LIKE(3);

/* Follows every finding that is not FINE. */
void remedy(const char *format, ...) PRINTF_LIKE(1);

void check_kernel(struct findings *findings);
void check_installation(struct findings *findings);
void check_directory(struct findings *findings, struct error *error);
void check_runtimes(struct findings *findings);
void check_lttng(struct findings *findings);
void check_process(struct findings *findings, pid_t pid);

/* Whether samples of user code can be had: 0, or the kernel's errno. */
int probe_sampling(pid_t pid);

/* Finds each variable of that process (0: ours) that keeps the plugin out; false if there is one.
 */
bool check_blockers(struct findings *findings, const struct runtime *runtime, pid_t pid);

/* Where a library of ours would be, to be freed. */
char *own_library_path(const char *name);

#endif
