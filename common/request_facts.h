/* What a plugin tells `merge` about requests and tasks, as the types and data of jitagent_fact.
 * Logs store these numbers and layouts. See docs/reference/formats.md. */
#ifndef COMMON_REQUEST_FACTS_H
#define COMMON_REQUEST_FACTS_H

#include <stdint.h>

/* Among the providers, this name turns them on. */
#define REQUESTS_PROVIDER "requests"

enum request_fact {
    FACT_WATCH_BEGINS = 1, /* nothing: what happened just before is not known */
    FACT_REQUEST_BEGINS,   /* the trace id and the span id as strings, maybe empty; u16 class */
    FACT_REQUEST_MATCHED,  /* u64 key of its endpoint, then the name, or "" while it is withheld */
    FACT_ENDPOINT_NAMED,   /* the same, for a name that was withheld */
    FACT_REQUEST_ENDS,     /* u32 status, u32 whether an exception ended it */

    /* The data of these begin with the u32 id of a task. */
    FACT_TASK_CREATED, /* struct created_task, then the name of an async method */
    FACT_TASK_QUEUED,
    FACT_TASK_RUNS,
    FACT_TASK_STOPS_RUNNING, /* of the innermost one; the id is 0 */
    FACT_TASK_AWAITED,       /* then u32: by which task */
    FACT_TASK_JOINED,        /* then u32: by which combination of tasks */
    FACT_TASK_BLOCKS_THREAD,
    FACT_TASK_ENDS,
    FACT_TASK_WAKES_WAITERS,
    FACT_WAITER_QUEUED, /* a waiter of this task; or the running task, which yields */

    FACT_REQUEST_FAILS, /* nothing: it is an error whatever its status, as a gRPC call may be */
    FACT_WATCH_PAUSES,  /* u64 nanoseconds of the burst that ends; it rests until it begins again */
    FACT_WATCH_RESTS,   /* u64 nanoseconds up to now, then any number of unwatched_requests */
    FACT_LAST = FACT_WATCH_RESTS,
};

/* Those that began unwatched are counted by class. As a rule, each endpoint has one to itself. */
#define REQUEST_CLASS_COUNT 1024

struct unwatched_requests {
    uint32_t request_class;
    uint32_t count;
};

enum task_kind {
    TASK_PROMISE, /* has no code of its own, such as a delay */
    TASK_METHOD,
    TASK_DELEGATE,
    TASK_COMBINATION,  /* of all or any of some tasks */
    TASK_UNWRAP,       /* stands for the delegate that was created just before it */
    TASK_REQUEST_LOOP, /* the server's method in which requests begin and end */
};

struct created_task {
    uint32_t id;
    uint32_t kind;   /* enum task_kind */
    uint32_t method; /* a hash of its async method's name, or 0 */
    uint32_t caller; /* the same of the next async method on the stack */
};

#endif
