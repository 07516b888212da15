/* Zip files, through libzip. One that is read is trusted in nothing: opening it checks every name
 * and size, so that nothing is unpacked from a file that would be refused later. */
#ifndef TOOLS_FORMATS_ZIP_H
#define TOOLS_FORMATS_ZIP_H

#include "common/cursor.h"
#include "tools/base/error.h"
#include "tools/base/memory.h"

#define UNPACK_LIMIT_VARIABLE "JITAGENT_UNPACK_LIMIT_MB"

enum {
    USUAL_UNPACK_LIMIT_MB = 4096,
    MOST_ZIP_ENTRIES = 100000,
};

struct zip_entry {
    char *name; /* relative, with '/' between parts that are neither empty, "." nor ".." */
    uint64_t index;
    uint64_t size;
    time_t change_time;
};

struct zip_input {
    const char *path; /* borrowed, like the bytes */
    struct zip *zip;
    VECTOR(struct zip_entry) files; /* without the directories */
};

bool zip_has_magic(struct cursor bytes);

/* `zip_input_close` must follow, also after a failure. */
bool zip_input_open(struct zip_input *input, const char *path, struct cursor bytes,
                    struct error *error);
void zip_input_close(struct zip_input *input);

/* Writes the entry to `name` under `directory`, making what directories that takes. */
bool zip_input_unpack(struct zip_input *input, const struct zip_entry *entry, const char *directory,
                      const char *name, struct error *error);

/* Makes the private directories that `path` needs after its first `known_length` bytes. */
void make_parents(char *path, size_t known_length);

/* Packs the plain files and directories under `directory` as the folder `top`. The file is private,
 * and appears only once it is whole. */
bool zip_pack(const char *path, const char *directory, const char *top, struct error *error);

#endif
