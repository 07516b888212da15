/* The parameters of a method as the runtime prints them in an event. For a dynamic method there is
 * no other source. */
#ifndef CORECLR_PLUGIN_EVENT_SIGNATURE_H
#define CORECLR_PLUGIN_EVENT_SIGNATURE_H

#include "common/text.h"

#include <stdint.h>

/* Spells a loaded type as C# does, with "?" for each of its type arguments if `is_open`. */
typedef void (*type_speller)(struct text *text, uintptr_t type, bool is_open);

/* Adds the parameters of "instance void  (int32,bool)" as C#. The runtime prints a type that has no
 * token as its address, "pMT: 0x7f69af749248"; without a `speller` such a type reads "?". */
void event_signature_add_parameters(struct text *parameters, const char *signature,
                                    type_speller speller);

#endif
