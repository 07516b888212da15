/* Keeps the listing of earlier code away from what comes and goes meanwhile. */
#ifndef CORECLR_PLUGIN_LISTING_GUARD_H
#define CORECLR_PLUGIN_LISTING_GUARD_H

#include <stdbool.h>
#include <stdint.h>

/* Call it before events start. */
void earlier_code_begin(void);
void listing_end(void);

/* Call this before logging that a module or a method's code has come or is about to go. It waits
 * if that one is being logged. */
void earlier_code_avoid(uintptr_t module_or_address);

/* Whether it is there and stays until `listing_let_go`, which follows in either case. */
bool listing_hold(uintptr_t module_or_address);
void listing_let_go(void);

#endif
