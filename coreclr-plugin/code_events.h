/* Turns the runtime's module callbacks and method events into calls of jitagent.h. */
#ifndef CORECLR_PLUGIN_CODE_EVENTS_H
#define CORECLR_PLUGIN_CODE_EVENTS_H

#include "coreclr-plugin/method_event.h"

#include <limits.h>

struct module_names {
    char assembly[512];
    char path[PATH_MAX]; /* empty if it is not from a file */
};

/* `il_map` is the payload of the event that may have its IL map. */
void on_earlier_method(const struct method_event *event, struct cursor strings,
                       struct cursor il_map);

void name_module(struct module_names *names, uintptr_t module, uintptr_t assembly);

/* Returns the keywords of Microsoft-Windows-DotNETRuntime that the settings call for. A recorder
 * that attaches wants lines, though it cannot set the variable for them. */
uint64_t code_events_start(bool is_for_recorder);

void on_module_load(uintptr_t module, uintptr_t assembly);
void on_module_unload(uintptr_t module);

/* Runs on the thread that caused the event, before the new code is first called. */
void on_runtime_event(uint32_t id, struct cursor payload);

#endif
