/* Finds out which service each process is part of, while it runs, and notes that in the trace. */
#ifndef TOOLS_RECORD_TRACE_SERVICES_H
#define TOOLS_RECORD_TRACE_SERVICES_H

#include "tools/formats/attributes.h"
#include "tools/space/state.h"

struct service_options {
    struct attributes defaults;  /* over what is found; a process's own variables go over them */
    struct attributes overrides; /* over everything */
};

/* Set the first three, and zero the rest. */
struct services {
    const struct service_options *options; /* NULL if nothing is to be noted */
    char *const *command;                  /* that is recorded; it may be empty */
    bool is_whole_machine;
    const char *trace;
    struct word_map members; /* by pid */
};

/* When a process starts or calls exec, and again when it has mapped a runtime. */
void services_look_at(struct services *services, const struct process *process);

/* Every so often, for a process whose exec was not through when it was looked at. */
void services_look_again(struct services *services, const struct process *process);
void services_forget(struct services *services, const struct process *process);

/* Notes the processes that are alive in `trace`, which it borrows, and goes on there. */
void services_begin_trace(struct services *services, const char *trace);
void services_free(struct services *services);

#endif
