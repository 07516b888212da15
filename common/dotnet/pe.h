/* The PE container of a .NET assembly, as a file or as the runtime has laid it out in memory.
 * The plugins use common/dotnet/ inside the host, so nothing in it may end the process. */
#ifndef COMMON_DOTNET_PE_H
#define COMMON_DOTNET_PE_H

#include "common/cursor.h"

/* After an assembly's name, in that of its file. */
#define ASSEMBLY_SUFFIX ".dll"

struct pe_image {
    struct cursor bytes;
    struct cursor sections;
    struct cursor directories;
    uint16_t machine;
    bool laid_out; /* sections lie at their RVAs and not at their file offsets */
};

enum pe_debug_type {
    PE_DEBUG_CODEVIEW = 2,
    PE_DEBUG_EMBEDDED_PDB = 17,
};

bool pe_open(struct pe_image *image, struct cursor bytes, bool laid_out);

/* Cursors are failed ones when the image has no such part. */
struct cursor pe_at(const struct pe_image *image, uint32_t rva, uint32_t size);
/* Reads an RVA and a size from `entry` and follows them. */
struct cursor pe_follow(const struct pe_image *image, struct cursor *entry);
struct cursor pe_metadata(const struct pe_image *image);
struct cursor pe_native_header(const struct pe_image *image);
struct cursor pe_debug_entry(const struct pe_image *image, enum pe_debug_type type);

bool pe_rva_of_file_offset(const struct pe_image *image, uint64_t offset, uint32_t *rva);

#endif
