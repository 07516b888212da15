/* What `record --requests` turns on: the task library's events, and those of ASP.NET Core through
 * the bridge from DiagnosticSource. Listening to these four makes no Activity where there was
 * none, as listening to the ActivitySource would. */
#ifndef CORECLR_PLUGIN_REQUEST_EVENTS_H
#define CORECLR_PLUGIN_REQUEST_EVENTS_H

#include "agent/include/jitagent_events.h"
#include "common/dotnet/provider_list.h"

/* If the list asks for requests, adds the providers that its session must have for them.
 * `has_all_sources` says that the program's EventSources are on anyway. */
void request_events_add_providers(struct provider_list *list, bool has_all_sources);

/* The list's session is about to start, or has stopped. */
void request_events_start(void);
void request_events_stop(void);

/* The arguments that a provider of the list needs, or NULL. */
const uint16_t *request_events_filter(const struct provider_list *list, const char *provider);

/* True if the event was for this module alone. */
bool request_events_take(uintptr_t provider, const struct jitagent_raw_event *event);

#endif
