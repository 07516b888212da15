/* The IL of logged methods, from the files of their assemblies. */
#ifndef TOOLS_MERGE_LINES_IL_FILES_H
#define TOOLS_MERGE_LINES_IL_FILES_H

#include "common/dotnet/metadata.h"
#include "tools/space/jit_code.h"
#include "tools/space/managed_lines.h"

/* All zeros to begin with. */
struct il_files {
    struct word_map files; /* by the hash of path and MVID */
};

struct method_il {
    struct cursor code; /* empty if the file is gone, or is another build */
    const struct metadata *metadata;
};

/* `module` may be NULL, and `token` 0. `lines` knows where the recording's files are. */
struct method_il il_files_find(struct il_files *files, const struct managed_lines *lines,
                               const struct jit_module *module, uint32_t token);
void il_files_free(struct il_files *files);

#endif
