#include "coreclr-plugin/earlier_code.h"

#include "agent/include/jitagent.h"
#include "coreclr-plugin/code_events.h"
#include "coreclr-plugin/event_sources.h"
#include "coreclr-plugin/live_types.h"
#include "coreclr-plugin/profiling_api.h"
#include "coreclr-plugin/rundown.h"
#include "coreclr-plugin/unload_gate.h"

#include <stdio.h>
#include <stdlib.h>

static void log_modules(void)
{
    struct com_object *modules = NULL;
    if (enumerate_modules(&modules) < 0 || !modules)
        return;
    for (uintptr_t module; next_module(modules, &module);) {
        uintptr_t assembly = listing_hold(module) ? assembly_of_module(module) : 0;
        if (assembly) {
            on_module_load(module, assembly);
            event_sources_find_in(module);
        }
        listing_let_go();
    }
    release_object(modules);
}

struct saved_event {
    struct saved_event *next;
    size_t size;
    uint8_t payload[];
};

struct listing {
    struct saved_event *il_map;          /* the latest */
    struct saved_event *dynamic_methods; /* they wait until all types have been seen */
};

/* Without the memory, the list stays as it is. */
static void save(struct saved_event **list, struct cursor payload)
{
    struct saved_event *saved = malloc(sizeof *saved + payload.size);
    if (!saved)
        return;
    saved->next = *list;
    saved->size = payload.size;
    memcpy(saved->payload, payload.data, payload.size);
    *list = saved;
}

static void drop_first(struct saved_event **list)
{
    struct saved_event *first = *list;
    *list = first ? first->next : NULL;
    free(first);
}

static struct cursor payload_of(const struct saved_event *saved)
{
    return saved ? cursor_over(saved->payload, saved->size) : (struct cursor){0};
}

static void take_method(struct cursor payload, struct cursor il_map)
{
    struct method_event method;
    bool is_compiled = method_event_read(&method, &payload);
    if (listing_hold(method.address)) {
        if (method.method && !(method.flags & (METHOD_IS_DYNAMIC | METHOD_IS_HELPER)))
            live_types_add_owner(method.method);
        if (is_compiled)
            on_earlier_method(&method, payload, il_map);
    }
    listing_let_go();
}

static bool is_of_dynamic_method(struct cursor payload)
{
    struct method_event method;
    return method_event_read(&method, &payload) && (method.flags & METHOD_IS_DYNAMIC);
}

static void take_event(void *context, uint32_t id, struct cursor payload)
{
    struct listing *listing = context;
    if (id == RUNDOWN_METHOD && is_of_dynamic_method(payload))
        save(&listing->dynamic_methods, payload);
    else if (id == RUNDOWN_METHOD)
        take_method(payload, payload_of(listing->il_map));
    if (id == RUNDOWN_METHOD || id == RUNDOWN_IL_MAP)
        drop_first(&listing->il_map);
    if (id == RUNDOWN_IL_MAP)
        save(&listing->il_map, payload);
}

static const char *log_methods(void)
{
    struct listing listing = {0};
    const char *problem = rundown_read(take_event, &listing);
    for (; listing.dynamic_methods; drop_first(&listing.dynamic_methods))
        take_method(payload_of(listing.dynamic_methods), (struct cursor){0});
    drop_first(&listing.il_map);
    live_types_forget();
    return problem;
}

/* Returns what went wrong, or NULL. */
static const char *log_behind_gate(void)
{
    if (!unload_gate_close())
        return "the runtime was not seen to pause in unloading assemblies";
    log_modules();
    const char *problem = log_methods();
    if (!listing_hold(0) && !problem)
        problem = "listing it took too much time or memory";
    listing_let_go();
    return problem;
}

void earlier_code_log(void)
{
    const char *problem = log_behind_gate();
    unload_gate_open();
    listing_end();
    if (!problem)
        return;
    char message[256];
    snprintf(message, sizeof message, "code from before the attach lacks names: %s", problem);
    jitagent_warn(message);
}
