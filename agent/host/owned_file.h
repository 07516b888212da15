/* A file that the agent made and appends to.
 *
 * The descriptor table is the host's: it may close our descriptor and reuse the number. So the
 * descriptor is checked before each use, and the file is opened again when it is gone.
 * Functions return 0 or a negative errno value. */
#ifndef AGENT_HOST_OWNED_FILE_H
#define AGENT_HOST_OWNED_FILE_H

#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

#define OWNED_FILE_AT_LIMIT (-EOVERFLOW)

struct owned_file {
    char path[PATH_MAX];
    int descriptor; /* 0 when there is none: a standard stream's number is never kept */
    dev_t device;
    ino_t inode;
    uint64_t size;       /* what we have written */
    uint64_t checked_at; /* when the file itself was last looked at */
};

/* No file grows beyond this from now on: it fails with OWNED_FILE_AT_LIMIT instead. */
void owned_file_limit_size(uint64_t size);

/* The host may have changed RLIMIT_FSIZE, which is otherwise asked for only once. */
void owned_file_forget_host_limit(void);

/* The size that a file may reach, by that limit and by ours. */
uint64_t owned_file_room(void);

/* A failure of these functions, in words for a warning. */
const char *owned_file_error(int result);

/* Fails with -EEXIST if anything has that name, a dangling symlink included. */
int owned_file_create(struct owned_file *file, const char *path, mode_t mode);
void owned_file_close(struct owned_file *file);

bool owned_file_is_open(const struct owned_file *file);

/* Whether its path still leads to it. */
bool owned_file_has_name(const struct owned_file *file, struct stat *status);

/* Makes `descriptor` valid. Fails with -ESTALE once the file was removed, replaced or written by
 * somebody else. */
int owned_file_check(struct owned_file *file);

/* Appends all of `data` or nothing. */
int owned_file_append(struct owned_file *file, const void *data, size_t size);

/* Writes over a part of the file that exists. */
int owned_file_overwrite(struct owned_file *file, uint64_t offset, const void *data, size_t size);

/* Grows the file to `size` with zeros. */
int owned_file_reserve(struct owned_file *file, uint64_t size);

/* Appends the first `source->size` bytes of another file of ours. */
int owned_file_append_file(struct owned_file *file, const struct owned_file *source);

/* Puts a file in `directory` that has no name and no descriptor in the place of anonymous memory,
 * which keeps its address and can only be read from then on. False if that cannot be done. */
bool owned_file_back_memory(const char *directory, void *memory, size_t size);

/* A regular file of this user's that has no other name. */
bool is_plain_own_file(const struct stat *status);

/* Whether `path` is such a file, and the host does not have it open. */
bool owned_file_is_leftover(const char *path);

#endif
