/* Source lines of managed code: from a code offset to IL, and from there through the symbols. */
#ifndef TOOLS_SPACE_MANAGED_LINES_H
#define TOOLS_SPACE_MANAGED_LINES_H

#include "agent/include/jitagent.h"
#include "common/dotnet/symbol_file.h"
#include "tools/base/message.h"
#include "tools/base/roots.h"
#include "tools/base/strings.h"

/* All zeros to begin with. */
struct managed_lines {
    struct strings keys;
    const struct warnings *warnings;
    const struct roots *roots;          /* or NULL */
    VECTOR(struct symbol_file *) files; /* for key 1, 2, ...; NULL without symbols */
};

/* The IL offset that a code offset was compiled from, or JITAGENT_NO_BYTECODE. */
uint32_t il_offset_at(const struct jitagent_offset *offsets, size_t count, uint64_t code_offset);

/* The symbols of the assembly at `path`, or NULL. It has to have that MVID. */
struct symbol_file *managed_lines_open(struct managed_lines *lines, const char *path,
                                       const uint8_t mvid[16]);

/* The line, with its file added to `file`; or 0. `symbols` may be NULL. */
uint32_t managed_lines_find(const struct managed_lines *lines, struct symbol_file *symbols,
                            uint32_t token, uint32_t il_offset, struct text *file);

/* A descriptor of the assembly at `path`, which may be in a single-file app; or -1. */
int managed_lines_open_assembly(const struct managed_lines *lines, const char *path);

void managed_lines_free(struct managed_lines *lines);

#endif
