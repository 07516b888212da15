/* Files that a recording holds on to, so that their contents outlive their names. Each is a mapping
 * and no descriptor, since there may be thousands. */
#ifndef TOOLS_BASE_HELD_FILES_H
#define TOOLS_BASE_HELD_FILES_H

#include "tools/base/hash.h"

#include <sys/stat.h>

struct held_file {
    void *data;
    struct stat status;
    uint64_t head;     /* a hash of its first bytes, which tells if it was written over */
    bool is_ambiguous; /* other contents have gone by the same key */
};

/* All zeros to begin with. */
struct held_files {
    struct word_map by_key;
};

/* False if it is no plain file, or too many are held. The descriptor stays the caller's. */
bool held_files_add(struct held_files *files, uint64_t key, int descriptor);

static inline struct held_file *held_files_find(const struct held_files *files, uint64_t key)
{
    return pointer_map_get(&files->by_key, key);
}

/* The descriptor of a copy, or -1 if the contents are no longer what they were. */
int held_file_open(const struct held_file *file);

/* Lets go of the files whose keys are not among those of `needed`. */
void held_files_release(struct held_files *files, const struct word_map *needed);
void held_files_free(struct held_files *files);

#endif
