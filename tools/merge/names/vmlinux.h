/* Names of kernel functions from the kernel's ELF file, for when /proc/kallsyms is not at hand. */
#ifndef TOOLS_MERGE_NAMES_VMLINUX_H
#define TOOLS_MERGE_NAMES_VMLINUX_H

#include "tools/base/error.h"
#include "tools/formats/perf_header.h"
#include "tools/merge/names/symbolizer.h"

/* Whether the file is a kernel with symbols. */
bool vmlinux_check(const char *path, struct error *error);

/* Gives the symbolizer the file's functions, moved to `kernel_start`, which is where the recording
 * had _text. Those of modules stay as it would have had them. A file that cannot be matched to
 * the recording is not used, and a warning says why. */
void vmlinux_use(struct symbolizer *symbolizer, const char *path, uint64_t kernel_start,
                 const struct perf_header *header, struct error *error);

#endif
