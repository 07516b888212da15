/* Finds out, while they run, where processes live and which files name their compiled code, and
 * notes that in the trace for the merge. */
#ifndef TOOLS_RECORD_FINDER_H
#define TOOLS_RECORD_FINDER_H

#include "tools/space/machine.h"

struct finder {
    struct machine *machine;
    const char *trace;
    struct word_map sightings; /* by pid */
    VECTOR(char *) unnamed;    /* the runtimes that ended without names for their code */
    VECTOR(uint32_t) awaited;  /* the processes whose jitdumps have no record yet */
    bool noted_blocker;
};

/* Makes itself the machine's observer. */
void finder_init(struct finder *finder, struct machine *machine);
void finder_free(struct finder *finder);

/* Notes all that it knows by now in `trace`, which it borrows, and goes on there. */
void finder_begin_trace(struct finder *finder, const char *trace);
void finder_end_trace(struct finder *finder);

/* For a thread that has started, or that was there when the trace began. */
void finder_note_thread(struct finder *finder, uint32_t pid, uint32_t tid);

/* Looks for the log that a running process has mapped. */
void finder_seek_log(struct finder *finder, uint32_t pid);

/* Has the machine follow each jitdump that has got its first record, for the unwinder's sake. */
void finder_follow_jitdumps(struct finder *finder);

/* The runtime in the process, if nothing names its code and that is a fault; otherwise NULL. */
const struct plugin *finder_unnamed_runtime(struct finder *finder, uint32_t pid);

#endif
