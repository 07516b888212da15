/* What `record --requests` turns on: the task library's events, and those of ASP.NET Core through
 * the bridge from DiagnosticSource. Listening to these four makes no Activity where there was
 * none, as listening to the ActivitySource would. */
#ifndef CORECLR_PLUGIN_REQUEST_EVENTS_H
#define CORECLR_PLUGIN_REQUEST_EVENTS_H

#include "common/cursor.h"
#include "common/dotnet/provider_list.h"

/* Adds the providers if the list asks for requests. */
void request_events_add_providers(struct provider_list *list);

/* A session with those providers is about to start. */
void request_events_note_start(void);

/* The arguments that a provider of the list needs, or NULL. */
const uint16_t *request_events_filter(const struct provider_list *list, const char *provider);

/* True if the event was for this module alone. */
bool request_events_take(uintptr_t provider, uint32_t id, struct cursor payload);

#endif
