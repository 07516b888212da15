/* `install`: the optional system packages, through the distribution's package manager. */
#ifndef TOOLS_PERFCOLLECT_INSTALL_H
#define TOOLS_PERFCOLLECT_INSTALL_H

#include <stdbool.h>

/* Says what it will run and, unless `is_forced`, asks first. False after an error. */
bool install_packages(bool is_forced);

#endif
