/* Maps from a method's machine code to its IL.
 *
 * Asking the runtime for one goes through its debugger's table of methods, which gets slower with
 * every method: about 8 us each at 20,000. On .NET 8 the IL map event does the same, but from
 * .NET 10 on it is nearly free. So the event is used there, and elsewhere we ask only on request.
 */
#ifndef CORECLR_PLUGIN_IL_MAPS_H
#define CORECLR_PLUGIN_IL_MAPS_H

#include "agent/include/jitagent.h"
#include "common/cursor.h"

/* Returns the event keywords that the chosen route needs. */
uint64_t il_maps_choose_route(unsigned wishes);
bool il_maps_are_taken(void);

/* Gives `code` its offsets if the route is to ask. Returns their memory, to be freed; or NULL. */
void *il_maps_ask(struct jitagent_code *code);

/* The same from an event, if that is of `method`. It follows that of the load, on its thread. */
void *il_maps_read_event(struct jitagent_code *code, uint64_t method, struct cursor payload);

#endif
