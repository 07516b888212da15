/* Finds out, while they run, where processes live and which files name their compiled code, and
 * notes that in the trace for the merge. */
#ifndef TOOLS_RECORD_TRACE_DISCOVERY_H
#define TOOLS_RECORD_TRACE_DISCOVERY_H

#include "tools/record/trace/other_users.h"
#include "tools/record/trace/services.h"

struct discovery {
    struct machine *machine;
    const char *trace;
    struct word_map sightings; /* by pid */
    VECTOR(char *) unnamed;    /* the runtimes that ended without names for their code */
    VECTOR(uint32_t) awaited;  /* the processes whose jitdumps have no record yet */
    struct other_users other_users;
    struct services services;
    uint64_t last_look;    /* at all processes */
    uint32_t last_stamped; /* the id of a module */
    bool noted_blocker;
    bool is_attaching; /* to every runtime that allows it, and a failure is told there */
};

/* Makes itself the machine's observer. */
void discovery_init(struct discovery *discovery, struct machine *machine);
void discovery_free(struct discovery *discovery);

/* Notes all that it knows by now in `trace`, which it borrows, and goes on there. */
void discovery_begin_trace(struct discovery *discovery, const char *trace);
void discovery_end_trace(struct discovery *discovery);

/* After the machine was pruned. */
void discovery_forget_the_past(struct discovery *discovery);

/* For a thread that has started, or that was there when the trace began. */
void discovery_note_thread(struct discovery *discovery, uint32_t pid, uint32_t tid);

/* Looks for the log that a running process has mapped. */
void discovery_seek_log(struct discovery *discovery, uint32_t pid);

/* Finds the files that have appeared by `now`, for the unwinder's sake. */
void discovery_refresh(struct discovery *discovery, uint64_t now);

/* The runtime in the process, if nothing names its code and that is a fault; otherwise NULL. */
const struct runtime *discovery_unnamed_runtime(struct discovery *discovery, uint32_t pid);

#endif
