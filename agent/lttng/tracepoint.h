/* Tracepoints that are described by a line of text instead of LTTng's macros.
 *
 * The macros make code for each event and take at most ten arguments; we have two hundred events
 * of up to seventeen fields. So the descriptors of LTTng-UST's provider ABI are filled in at run
 * time, and one function writes every event. Filters and triggers work as for any tracepoint. */
#ifndef AGENT_LTTNG_TRACEPOINT_H
#define AGENT_LTTNG_TRACEPOINT_H

#include <lttng/tracepoint-types.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    MOST_FIELDS = 20,
    GUID_SIZE = 16,
};

enum field_form {
    FORM_INTEGER,
    FORM_REAL,
    FORM_TEXT,
    FORM_GUID,
    FORM_SEQUENCE,
};

struct field_type {
    const char *name; /* as a description spells it */
    enum field_form form;
    uint8_t width; /* in bytes: of the number, or of one item */
    bool is_signed;
    uint8_t base;
};

struct value {
    union {
        uint64_t number; /* a signed one is extended */
        double real;
        const char *text;  /* NULL is the empty text */
        const void *items; /* of a GUID or a sequence */
    };
    uint32_t count; /* of a sequence's items */
};

struct tracepoint {
    struct lttng_ust_tracepoint site;
    size_t field_count;
    const char *field_names[MOST_FIELDS];
    const struct field_type *field_types[MOST_FIELDS];
};

/* The tracepoints of one LTTng provider. Nothing is ever freed or unregistered. */
struct tracepoint_set;

/* These return NULL or false when memory runs out, and take a NULL set. */
struct tracepoint_set *tracepoint_set_new(const char *provider);

/* The first `length` bytes of `fields` are words of NAME:TYPE, between blanks or bars. The types
 * are u8, u16, u32, u64, i32, i64, x32 and x64 (shown in hexadecimal), f64, text, guid, and the
 * sequences bytes and addresses. */
struct tracepoint *tracepoint_add(struct tracepoint_set *set, const char *name, const char *fields,
                                  size_t length);
bool tracepoint_set_register(struct tracepoint_set *set);

static inline bool tracepoint_is_enabled(const struct tracepoint *tracepoint)
{
    return __atomic_load_n(&tracepoint->site.state, __ATOMIC_RELAXED);
}

/* Writes to one session, or to all and to the triggers if `session` is NULL. There is a value for
 * each field. It never waits; false means that a buffer was full, which LTTng counts. */
bool tracepoint_write(const struct tracepoint *tracepoint, const void *session,
                      const struct value *values);

/* Has `handler` called whenever LTTng starts its own state dump for a session. */
void tracepoint_watch_sessions(void (*handler)(const void *session));

#endif
