/* The tracepoints jitagent:*, which are the same on every runtime. docs/reference/lttng.md lists
 * them, and provider.h tells what these functions do. */
#ifndef AGENT_LTTNG_OWN_EVENTS_H
#define AGENT_LTTNG_OWN_EVENTS_H

#include "agent/include/jitagent_events.h"

#include <stdbool.h>

bool own_events_register(void);

void own_code_load(const struct jitagent_code *code);
void own_code_unload(const void *address, size_t size);
void own_module_load(const struct jitagent_module *module);
void own_module_unload(uint64_t id);
void own_event(const struct jitagent_event *event);
void own_pass_through(const struct jitagent_raw_event *event);

bool own_dump_begin(const void *session);
void own_dump_module(const void *session, const struct jitagent_module *module);
bool own_dump_code(const void *session, const struct jitagent_code *code, uint64_t load_time);
void own_dump_end(const void *session, uint64_t code_count, bool is_whole);

#endif
