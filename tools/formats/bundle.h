/* A single-file .NET app: an ELF program with its assemblies, and a list of them, appended. */
#ifndef TOOLS_FORMATS_BUNDLE_H
#define TOOLS_FORMATS_BUNDLE_H

#include "common/cursor.h"

struct bundle_entry {
    uint64_t offset;
    uint64_t size;
    struct cursor name; /* not terminated */
};

/* Calls `handler` for each file that is stored uncompressed; for none if `file` is no bundle. */
typedef void bundle_handler(void *context, const struct bundle_entry *entry);
void bundle_each_entry(struct cursor file, bundle_handler *handler, void *context);

#endif
