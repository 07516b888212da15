/* A regular file mapped for reading. If somebody shortens it meanwhile, the part that is gone
 * reads as zeros instead of raising SIGBUS. A process has one handler for that signal, so the list
 * of the mappings is process-wide too. */
#ifndef TOOLS_BASE_MAPPED_FILE_H
#define TOOLS_BASE_MAPPED_FILE_H

#include "common/cursor.h"
#include "tools/base/roots.h"

#include <sys/stat.h>

struct mapped_file {
    uint8_t *data;
    size_t size;
    size_t mapped_size;
    struct stat status;
};

/* These return false with errno set. The pages are private and writable, as libelf wants them. */
bool mapped_file_open(struct mapped_file *file, const char *path);
bool mapped_file_open_in(struct mapped_file *file, struct rooted_path path);
/* The descriptor stays the caller's. */
bool mapped_file_open_descriptor(struct mapped_file *file, int descriptor);

/* For what the user names as input, which may be a pipe: that is read to its end first. */
bool mapped_file_open_input(struct mapped_file *file, const char *path);

/* Replaces a gzipped file whose contents begin with the 8 bytes of `magic` by those contents, and
 * leaves any other alone. `is_whole` is cleared if the gzip data is cut or damaged. */
bool mapped_file_unzip(struct mapped_file *file, const char *magic, bool *is_whole);

/* For a file that another process still appends to: `mapped_size` reaches far past its end, and
 * what is written there shows at the same addresses. */
bool mapped_file_follow(struct mapped_file *file, struct rooted_path path);

void mapped_file_close(struct mapped_file *file);

/* Gives back the pages of the first `size` bytes, which will hardly be read again. */
void mapped_file_release(const struct mapped_file *file, size_t size);

static inline struct cursor mapped_file_cursor(const struct mapped_file *file)
{
    return cursor_over(file->data, file->size);
}

#endif
