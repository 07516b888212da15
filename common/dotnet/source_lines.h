/* Source positions of IL offsets, from a portable PDB or from Mono's .mdb. */
#ifndef COMMON_DOTNET_SOURCE_LINES_H
#define COMMON_DOTNET_SOURCE_LINES_H

#include "common/dotnet/metadata.h"
#include "common/text.h"

#define MDB_MAGIC UINT64_C(0x45e82623fd7fa614)
#define MDB_VERSION 50

struct source_lines {
    bool is_mdb;
    struct cursor mdb;
    struct metadata pdb;
    uint8_t guid[16]; /* a PDB's id, or the MVID of an .mdb's assembly */
};

/* Tells the format by its contents, and borrows the bytes. */
bool source_lines_open(struct source_lines *lines, struct cursor bytes);

/* The last visible sequence point of the method at or before `il_offset`, or else its first.
 * Returns the line and adds the file's path to `file`; 0 if the method has no lines, and -1 if
 * its entry is damaged. */
int32_t source_lines_find(const struct source_lines *lines, uint32_t token, uint32_t il_offset,
                          struct text *file);

#endif
