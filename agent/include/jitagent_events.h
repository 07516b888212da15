/* jitagent: tell profilers what a runtime does besides compiling. The rules of jitagent.h hold
 * here too. docs/events.md lists the fields of each event. */
#ifndef JITAGENT_EVENTS_H
#define JITAGENT_EVENTS_H

#include "jitagent.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Further frames and fields of an event are left out. */
#define JITAGENT_MAX_EVENT_FRAMES 512
#define JITAGENT_MAX_EVENT_FIELDS 64

/* What a user chooses from. A set of groups has the bit `1 << group` for each. */
enum jitagent_event_group {
    JITAGENT_GROUP_GC,
    JITAGENT_GROUP_EXCEPTIONS,
    JITAGENT_GROUP_LOCKS,
    JITAGENT_GROUP_ALLOC,
    JITAGENT_GROUP_LOADER,
    JITAGENT_GROUP_THREADS,
    JITAGENT_GROUP_EVENTSOURCE,
    JITAGENT_GROUP_HEAP,
    JITAGENT_GROUP_COUNT,
};

/* With the fields of each; those in quotes are text, and a runtime leaves out what it does not
 * know. A compilation needs no event: it is the `compile_start` of its code. A runtime
 * without addresses gives a stack in "frames" fields, innermost first: a line for each frame, with
 * its name, file and line number between tabs. */
enum jitagent_event_type {
    JITAGENT_EVENT_GC = 1,          /* number, generation, "reason", "kind", pause, heap_before,
                                       heap_after, gen0, gen1, gen2, large, pinned */
    JITAGENT_EVENT_EXCEPTION,       /* "type", "message" */
    JITAGENT_EVENT_LOCK,            /* none: the duration is the wait */
    JITAGENT_EVENT_ALLOC,           /* "type", size (of this object), bytes (that it stands for) */
    JITAGENT_EVENT_ASSEMBLY_LOAD,   /* "name", "path" */
    JITAGENT_EVENT_ASSEMBLY_UNLOAD, /* "name" */
    JITAGENT_EVENT_THREAD_START,    /* thread (the kernel's id) */
    JITAGENT_EVENT_THREAD_END,      /* thread */
    JITAGENT_EVENT_THREAD_POOL,     /* "action", workers, "reason", processors */
    JITAGENT_EVENT_EVENTSOURCE,     /* "provider", "name", id, and then the program's own */
    JITAGENT_EVENT_TASK_WAIT,       /* task: its id; a thread of the pool blocks until it ends */
    JITAGENT_EVENT_HEAP, /* site (a number), its live bytes and samples; at first also its
                            "type" and stack, and at last `ended` */
    JITAGENT_EVENT_TYPE_COUNT,
};

enum jitagent_field_kind {
    JITAGENT_FIELD_UNSIGNED,
    JITAGENT_FIELD_SIGNED,
    JITAGENT_FIELD_REAL,
    JITAGENT_FIELD_BOOLEAN, /* in `number` */
    JITAGENT_FIELD_TEXT,
    JITAGENT_FIELD_KIND_COUNT,
};

struct jitagent_field {
    const char *name;
    uint32_t kind; /* enum jitagent_field_kind */
    union {
        uint64_t number;
        int64_t signed_number;
        double real;
        const char *text; /* UTF-8 */
    };
};

enum jitagent_event_flags {
    JITAGENT_EVENT_STACK_IS_CUT = 1 << 0, /* it has more frames than were taken */
};

/* Something that the calling thread did or waited for. */
struct jitagent_event {
    size_t struct_size;
    uint32_t type;     /* enum jitagent_event_type */
    uint32_t flags;    /* enum jitagent_event_flags */
    uint64_t start;    /* CLOCK_MONOTONIC nanoseconds, or 0 for now */
    uint64_t duration; /* nanoseconds, or 0 for an instant */
    const struct jitagent_field *fields;
    const uint64_t *frames; /* return addresses, innermost first */
    uint32_t field_count;
    uint32_t frame_count;
    uint32_t weight; /* how many events it stands for; 0 leaves that to `jitagent_event_admit` */
};

/* An event as the runtime made it, for the outputs that pass such events on. It is not logged. */
struct jitagent_raw_event {
    size_t struct_size;
    const char *provider; /* UTF-8 */
    uint32_t id;
    uint32_t version;
    const void *payload;
    const void *metadata; /* EventPipe's description of the payload, if the event has one */
    uint32_t payload_size;
    uint32_t metadata_size;
    const uint8_t *activity; /* 16 bytes, or NULL */
    const uint8_t *related_activity;
};

/* What the settings ask of a runtime. */
struct jitagent_event_wishes {
    size_t struct_size;
    uint32_t groups;    /* a set of enum jitagent_event_group */
    uint32_t wants_raw; /* an output takes the events of `jitagent_raw_event` */
    /* Further providers to turn on, as NAME[:KEYWORDS[:LEVEL]] with ',' or '+' between them. */
    char providers[2048];
};

JITAGENT_API void jitagent_event_wishes(struct jitagent_event_wishes *wishes);

/* `changed` is called, on any thread, when the wishes have changed. There is one such function. */
JITAGENT_API void jitagent_event_watch(void (*changed)(void));

/* For a recorder that attaches to a process whose agent is at work already. The events and
 * providers in `options` are on, beside the process's own, until the next call; NULL ends them.
 * Of its outputs, those that need no earlier code are turned on for good. */
JITAGENT_API void jitagent_event_visit(const char *options);

/* Carries out a request that `jitagent record` has sent to a plugin. The agent calls `turn` with
 * the options for `jitagent_start` when the first recorder comes, and with NULL when the last has
 * gone; if that one was killed, from a thread of its own. A plugin that is on for good gives no
 * `turn`.
 */
JITAGENT_API void jitagent_obey(const char *request, void (*turn)(const char *options));

/* Ask this first, before paying for a stack or a name. It takes no lock. 0 means that there are too
 * many events of this type's group: leave this one out. Those that are admitted weigh more for it.
 */
JITAGENT_API int jitagent_event_admit(uint32_t type);

/* The same with a number for its kind, such as an exception's class. Each kind is sampled apart, so
 * that a rare one is not lost among the others. */
JITAGENT_API int jitagent_event_admit_kind(uint32_t type, uint64_t kind);

JITAGENT_API int jitagent_event(const struct jitagent_event *event);
JITAGENT_API void jitagent_raw_event(const struct jitagent_raw_event *event);

#define JITAGENT_MAX_FACT 1024

/* Logs some bytes with the calling thread and the time, as cheaply as a label. `type` is below 256,
 * and says which part of the merge reads them. */
JITAGENT_API int jitagent_fact(uint32_t type, const void *data, size_t size);

#ifdef __cplusplus
}
#endif

#ifdef JITAGENT_OPTIONAL
#define jitagent_event_watch(...) JITAGENT_CALL(void, jitagent_event_watch, (__VA_ARGS__))
#define jitagent_event_visit(...) JITAGENT_CALL(void, jitagent_event_visit, (__VA_ARGS__))
#define jitagent_obey(...) JITAGENT_CALL(void, jitagent_obey, (__VA_ARGS__))
#define jitagent_event_admit(...) JITAGENT_CALL(int, jitagent_event_admit, (__VA_ARGS__))
#define jitagent_event_admit_kind(...) JITAGENT_CALL(int, jitagent_event_admit_kind, (__VA_ARGS__))
#define jitagent_event(...) JITAGENT_CALL(int, jitagent_event, (__VA_ARGS__))
#define jitagent_fact(...) JITAGENT_CALL(int, jitagent_fact, (__VA_ARGS__))
#define jitagent_raw_event(...) JITAGENT_CALL(void, jitagent_raw_event, (__VA_ARGS__))
#define jitagent_event_wishes(...) JITAGENT_CALL(void, jitagent_event_wishes, (__VA_ARGS__))
#endif

#endif
