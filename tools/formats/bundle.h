/* A single-file .NET app: an ELF program with its assemblies, and a list of them, appended. */
#ifndef TOOLS_FORMATS_BUNDLE_H
#define TOOLS_FORMATS_BUNDLE_H

#include "common/cursor.h"

struct bundle_entry {
    uint64_t offset;
    uint64_t size;          /* in the bundle */
    uint64_t inflated_size; /* 0 unless it is compressed */
    struct cursor name;     /* not terminated */
};

/* Calls `handler` for each file that is not empty; for none if `file` is no bundle. */
typedef void bundle_handler(void *context, const struct bundle_entry *entry);
void bundle_each_entry(struct cursor file, bundle_handler *handler, void *context);

/* The contents of a compressed entry, which the caller frees; NULL if they are damaged. */
uint8_t *bundle_inflate(struct cursor file, const struct bundle_entry *entry);

#endif
