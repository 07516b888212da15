/* Finds the program's own EventSources and turns them on.
 *
 * EventPipe wants each by name: its wildcard would also turn on everything in the runtime, forced
 * collections included. A source that exists already hears only of a session that starts, so each
 * gets one of its own. */
#ifndef CORECLR_PLUGIN_EVENT_SOURCES_H
#define CORECLR_PLUGIN_EVENT_SOURCES_H

#include "common/dotnet/provider_list.h"

/* The runtime has just made this provider. */
void event_sources_note(uintptr_t provider);

/* After an attach: notes the sources that a module defines, since they may exist already. */
void event_sources_find_in(uintptr_t module);

/* Turns them on or off. Those in `named` are left to the session that names them. */
void event_sources_follow(bool are_wanted, const struct provider_list *named);

#endif
