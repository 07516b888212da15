/* `install`: the optional system packages, through the distribution's package manager. */
#ifndef TOOLS_PERFCOLLECT_INSTALL_H
#define TOOLS_PERFCOLLECT_INSTALL_H

#include "tools/base/error.h"

/* Says what it will run and, unless `is_forced`, asks first. False after an error. */
bool install_packages(bool is_forced, struct error *error);

#endif
