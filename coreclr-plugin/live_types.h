/* The types that the rundown shows to be loaded.
 *
 * A dynamic method's signature gives a type as its address. Such a method may be garbage that has
 * outlived a collectible type, and the runtime crashes if it is asked about that. So an address
 * counts only if it is that of a type with a method that has run, or of a plain type in the module
 * of such a one. For one thread at a time. */
#ifndef CORECLR_PLUGIN_LIVE_TYPES_H
#define CORECLR_PLUGIN_LIVE_TYPES_H

#include "common/text.h"

/* Adds the type that has this method, and its type arguments. */
void live_types_add_owner(uintptr_t function);

/* A `type_speller` that adds nothing for any other type. */
void live_types_spell(struct text *text, uintptr_t type, bool is_open);

void live_types_forget(void);

#endif
