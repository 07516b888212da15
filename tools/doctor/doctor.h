/* Checks the machine, and says for each shortcoming what it costs and how to mend it. It changes
 * nothing, and loads nothing into any process. */
#ifndef TOOLS_DOCTOR_DOCTOR_H
#define TOOLS_DOCTOR_DOCTOR_H

#include "tools/base/error.h"

#include <sys/types.h>

/* Prints on stdout; `pid` may be 0. False if something keeps a plain recording from working. */
bool doctor(pid_t pid, struct error *error);

#endif
