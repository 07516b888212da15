/* A plan's perf events, opened on the CPUs and threads of a target, with their rings. */
#ifndef TOOLS_RECORD_PERF_OPEN_EVENTS_H
#define TOOLS_RECORD_PERF_OPEN_EVENTS_H

#include "tools/base/error.h"
#include "tools/base/hash.h"
#include "tools/base/message.h"
#include "tools/record/perf/ring.h"
#include "tools/record/perf/sampling_plan.h"

#include <poll.h>

struct open_event {
    int descriptor;
    uint64_t id;
    size_t planned;      /* its index in the plan */
    size_t next_in_ring; /* an index in `all`, or 0 */
    enum twin twin;
    bool is_retired;     /* another has taken its place */
    uint32_t stack_room; /* of its samples */
    uint64_t period;     /* in what it counts, if it has no frequency */
};

/* A ring wakes all of its events, so one is polled. When it hangs up with its thread, the next. */
struct event_ring {
    int owner;           /* the descriptor that is mapped, or -1 */
    size_t polled, last; /* indexes in `all` */
    bool has_hung_up;    /* all of them */
    int stand_in;        /* a descriptor to poll in their place, or 0 */
};

struct cpu_rings {
    int cpu;
    bool was_offline;
    /* With thread rings, `cpu` is -1 and the first ring takes all kinds of records. */
    pid_t tid;
    size_t ring_size;
    bool may_grow;
    struct event_ring rings[RING_KINDS];
};

struct open_events {
    struct error *error;
    struct sampling_plan *plan;
    struct target target;
    bool is_started;
    enum twin twin; /* that is in use */
    VECTOR(struct open_event) all;
    struct word_map index_of_id; /* in `all`, plus one */
    VECTOR(struct cpu_rings) cpus;
    struct rings rings;
    int target_end;   /* readable when a running target has ended, or -1 */
    int cause_of_gap; /* the error for which a thread has no ring, or 0 */
    size_t refused;   /* the planned event that failed last */
};

/* False after an error that gives the cause and its remedy. Close them either way. The plan is
 * borrowed, and loses what the kernel is too old for or the user may not have. */
bool open_events_open(struct open_events *events, struct sampling_plan *plan, struct target target,
                      struct error *error);
void open_events_close(struct open_events *events);

/* For thread_rings.c: adds to `cpus` in any case. False with errno set. */
bool open_events_add_thread_ring(struct open_events *events, pid_t tid, size_t ring_size);

/* Whether they were opened on more than one thread. */
static inline bool open_events_have_several_sets(const struct open_events *events)
{
    return events->all.count > events->cpus.count * plan_set_size(events->plan);
}

/* Enables those that are bound to CPUs. The others run from their opening, or from an exec. */
void open_events_start(struct open_events *events);
void open_events_enable(const struct open_events *events, bool is_enabled);
void open_events_enable_one(const struct open_events *events, size_t planned, bool is_enabled);

void open_events_choose_twin(struct open_events *events, enum twin twin, bool is_enabled);

/* Opens them on the CPUs that the target, which now consists of `processes`, has gained since the
 * last call. Returns whether there were any. */
bool open_events_follow_cpus(struct open_events *events, struct pid_list processes,
                             const struct warnings *warnings);

/* As `wait` in sampler.h, but an event that is bound to a CPU never ends. */
bool open_events_wait(struct open_events *events, int descriptor, int milliseconds);

/* All that these rings lost, also what no record has told of yet; 0 before Linux 6.0. */
uint64_t open_events_count_lost(const struct open_events *events, enum ring_kind ring);

#endif
