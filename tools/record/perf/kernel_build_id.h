/* Which kernel is running, so that `merge` can tell whether a vmlinux is the right one. */
#ifndef TOOLS_RECORD_PERF_KERNEL_BUILD_ID_H
#define TOOLS_RECORD_PERF_KERNEL_BUILD_ID_H

#include "tools/formats/perf_record.h"

/* Its size is 0 if it is not known. */
struct build_id kernel_build_id(void);

#endif
