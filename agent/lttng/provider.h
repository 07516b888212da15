/* What libjitagent-lttng.so offers the agent's LTTng sink, which loads it when it is asked for.
 * Only that library links LTTng-UST. Nothing here needs the agent's lock. */
#ifndef AGENT_LTTNG_PROVIDER_H
#define AGENT_LTTNG_PROVIDER_H

#include "agent/include/jitagent_events.h"
#include "common/text.h"

#define LTTNG_PROVIDER_LIBRARY "libjitagent-lttng.so"
#define LTTNG_PROVIDER_SYMBOL "jitagent_lttng_provider_1"

/* A `session` is one that `on_session` was given, or NULL for all that are recording. */
struct lttng_provider {
    /* Registers the tracepoints, once. `on_session` is called on a thread of LTTng's when a session
     * starts or asks for a new state dump. Returns false if LTTng refuses or memory runs out. */
    bool (*start)(bool has_runtime_events, void (*on_session)(const void *session));

    /* A fork child must call `restart` before anything else, and may not if `can_restart` is
     * false: it was then made behind libc's back, and LTTng's locks may be held for ever. */
    bool (*can_restart)(void);
    void (*restart)(void);

    void (*code_load)(const struct jitagent_code *code);
    void (*code_unload)(const void *address, size_t size);
    void (*module_load)(const struct jitagent_module *module);
    void (*module_unload)(uint64_t id);
    void (*event)(const struct jitagent_event *event);
    void (*raw_event)(const struct jitagent_raw_event *event);

    /* What the runtime must turn on for the tracepoints that are enabled just now. */
    void (*demand)(unsigned *groups, struct text *providers);

    /* False if no session wants a state dump, which then needs no end. */
    bool (*dump_begin)(const void *session);
    void (*dump_module)(const void *session, const struct jitagent_module *module);
    /* False if a buffer had no room for it. */
    bool (*dump_code)(const void *session, const struct jitagent_code *code, uint64_t load_time);
    void (*dump_end)(const void *session, uint64_t code_count, bool is_whole);
};

#endif
