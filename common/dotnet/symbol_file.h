/* Finds and opens the symbols of an assembly: a PDB embedded in it, a PDB beside it or where it
 * was built, or an .mdb. Each has to match the assembly. Unlike the rest of common/dotnet/ this
 * reads files and allocates, so a plugin uses it only when the user has asked for source lines. */
#ifndef COMMON_DOTNET_SYMBOL_FILE_H
#define COMMON_DOTNET_SYMBOL_FILE_H

#include "common/dotnet/pe.h"
#include "common/dotnet/source_lines.h"

#include <limits.h>

/* Zero it first. */
struct symbol_file {
    /* Opens every file, if it is set: the paths may be those of another root. */
    int (*open)(const void *context, const char *path, int flags);
    const void *context;

    struct source_lines lines;
    void *bytes;         /* NULL unless `lines` is usable */
    char path[PATH_MAX]; /* of the symbols, or of the last file that was no good */
    const char *problem; /* why that file was no good; NULL if there was none */
};

/* `image` is the assembly at `assembly_path`. */
bool symbol_file_open(struct symbol_file *symbols, const char *assembly_path,
                      const struct pe_image *image);
/* Reads the assembly itself, which has to have that MVID. */
bool symbol_file_open_for(struct symbol_file *symbols, const char *assembly_path,
                          const uint8_t mvid[16]);
void symbol_file_close(struct symbol_file *symbols);

#endif
