/* The merge stage: joins samples and symbols into a self-contained profile. */
#ifndef TOOLS_MERGE_MERGE_H
#define TOOLS_MERGE_MERGE_H

#include "tools/base/error.h"
#include "tools/base/roots.h"
#include "tools/formats/profile.h"
#include "tools/merge/joins/task_clock.h"
#include "tools/merge/names/kernel_symbols.h"
#include "tools/space/module.h"

struct merge_options {
    const char *input;     /* a trace directory, a perf.data or perf script text */
    const char *directory; /* code logs, jitdumps and perf maps, or NULL */
    const char *output;    /* the trace directory to write, which may be `input`; NULL for none */
    const char *vmlinux;   /* has the kernel's symbols; or NULL */
    struct roots *roots;   /* those that the recording still holds, or NULL */
    const struct kernel_symbols *running_kernel; /* read once for many merges, or NULL */
    const struct modules *recorded_files;        /* what the recorder has read, or NULL */
    struct counted_time scheduled;               /* what the profile's `schedules` sum up */
};

/* Its warnings are printed and kept as the profile's notes. Whether or not it succeeds, the
 * profile is the caller's to free. */
bool merge(const struct merge_options *options, struct profile *profile, struct error *error);

#endif
