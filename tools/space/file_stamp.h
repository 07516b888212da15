/* What tells that a file without a build id is still the same. Its time of change cannot be set
 * back, but a new link, mode or owner moves it too. */
#ifndef TOOLS_SPACE_FILE_STAMP_H
#define TOOLS_SPACE_FILE_STAMP_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

struct file_stamp {
    uint64_t contents;   /* a hash of its inode, size and time of modification */
    uint64_t attributes; /* a hash of its links, mode and owner */
    uint64_t change_time;
};

struct file_stamp file_stamp_of(const struct stat *status);

/* Whether nothing has happened to it since, or else what its attributes account for. */
bool file_stamp_holds(const struct file_stamp *earlier, const struct stat *status);

#endif
