/* An ELF file that stands in for a module of a profile, which knows only the build id. */
#ifndef TOOLS_SPACE_CHECKED_FILE_H
#define TOOLS_SPACE_CHECKED_FILE_H

#include "tools/space/elf_file.h"
#include "tools/space/symbol_cache.h"

struct checked_file {
    struct mapped_file mapping;
    struct elf_file *elf;
};

/* Returns why the file is not a whole one of this kind and build id, or NULL. Close it anyway. */
const char *checked_file_open(struct checked_file *file, const char *path, const char *build_id,
                              enum cached_kind kind);
bool checked_file_open_cached(struct checked_file *file, const char *build_id,
                              enum cached_kind kind);
void checked_file_close(struct checked_file *file);

#endif
