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

void heading(const char *format, ...) PRINTF_LIKE(1);
void finding(enum verdict verdict, const char *format, ...) PRINTF_LIKE(2);

/* Follows every finding that is not FINE. */
void remedy(const char *format, ...) PRINTF_LIKE(1);

void check_kernel(void);
void check_installation(void);
void check_directory(struct error *error);
void check_runtimes(void);
void check_lttng(void);
void check_process(pid_t pid);

/* Whether samples of user code can be had: 0, or the kernel's errno. */
int probe_sampling(pid_t pid);

/* Finds each variable of that process (0: ours) that keeps the plugin out; false if there is one.
 */
bool check_blockers(const struct runtime *runtime, pid_t pid);

/* Where a library of ours would be, to be freed. */
char *own_library_path(const char *name);

#endif
