/* Logs what the JIT has inlined into a method.
 *
 * With DOTNET_RichDebugInfo=1 from its start, the runtime follows each load with a private event
 * that has the offsets. Without it, as after an attach, the JIT's tracing events give the names.
 * Whoever sets it to 0 gets neither, and pays for neither. */
#ifndef CORECLR_PLUGIN_INLINING_H
#define CORECLR_PLUGIN_INLINING_H

#include "coreclr-plugin/method_event.h"
#include "coreclr-plugin/profiling_api.h"

#define PRIVATE_PROVIDER RUNTIME_PROVIDER "Private"

enum {
    INLINE_TREE_KEYWORD = 0x40000, /* of the private provider */
    EVENT_INLINE_TREE = 189,
    INLINE_NAMES_KEYWORD = 0x1000,
    EVENT_INLINE_NAME = 185,
};

/* Returns the keywords of the runtime's public provider that it needs. */
uint64_t inlining_choose_route(void);

/* These come in this order, on the thread that compiles. */
void inlining_take_start(void);
void inlining_take_name(struct cursor payload);
void inlining_take_load(const struct method_event *event, bool is_as_started);
void inlining_take_tree(struct cursor payload);

/* The runtime may use the ids of methods again, after a module has gone. */
void inlining_forget_methods(void);

#endif
