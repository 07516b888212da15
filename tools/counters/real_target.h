/* Finds the program of `stat --real-target` under its launcher. A counter cannot be told to start
 * at the exec of one name, and polling /proc would miss the program's start. So the launcher and
 * its children are followed with ptrace, which stops them only at a fork, an exec or a signal. The
 * program itself gets its counters before its first instruction, and is then let go. */
#ifndef TOOLS_COUNTERS_REAL_TARGET_H
#define TOOLS_COUNTERS_REAL_TARGET_H

#include "tools/base/error.h"
#include "tools/base/strings.h"
#include "tools/counters/counter.h"
#include "tools/target/launch.h"

struct real_target {
    const char *name;
    struct counters *counters; /* opened on each process of that name */
    VECTOR(pid_t) found;
    struct error *error; /* of the call that began the search */
    bool has_failed;     /* after an error */
    struct strings other_names;
};

/* For a command that is still held; its launch then does the following whenever it takes signals.
 * False after an error. */
bool real_target_follow(struct real_target *real, struct launch *launch, struct error *error);

/* For a running process: takes those that are there now. False after an error. */
bool real_target_search(struct real_target *real, pid_t launcher, struct error *error);

/* Prints that there was none, and what there was instead. Returns false. */
bool real_target_explain_absence(const struct real_target *real, const char *advice,
                                 struct error *error);

void real_target_free(struct real_target *real);

#endif
