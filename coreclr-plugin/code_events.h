/* Turns the runtime's module callbacks and method events into calls of jitagent.h. */
#ifndef CORECLR_PLUGIN_CODE_EVENTS_H
#define CORECLR_PLUGIN_CODE_EVENTS_H

#include "common/cursor.h"

/* The keyword of Microsoft-Windows-DotNETRuntime for loads and unloads. */
#define CODE_EVENT_KEYWORDS UINT64_C(0x10)

void on_module_load(uintptr_t module, uintptr_t assembly);

/* Runs on the thread that caused the event, before the new code is first called. */
void on_runtime_event(uint32_t id, struct cursor payload);

#endif
