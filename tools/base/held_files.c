#include "tools/base/held_files.h"

#include "tools/base/memory.h"

#include <sys/mman.h>
#include <unistd.h>

enum {
    MOST_FILES = 16384 /* a quarter of the mappings that a process usually may have */
};

static uint64_t hash_head(int descriptor)
{
    char head[4096];
    ssize_t size = pread(descriptor, head, sizeof head, 0);
    return hash_bytes(head, (size_t)LARGER(size, 0));
}

bool held_files_add(struct held_files *files, uint64_t key, int descriptor)
{
    struct held_file file = {0};
    if (files->by_key.count >= MOST_FILES || fstat(descriptor, &file.status) != 0 ||
        !S_ISREG(file.status.st_mode))
        return false;
    file.data = mmap(NULL, (size_t)file.status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (file.data == MAP_FAILED)
        return false;
    file.head = hash_head(descriptor);
    pointer_map_put(&files->by_key, key, copy_bytes(&file, sizeof file));
    return true;
}

/* The kernel does the reading, so a file that was shortened gives an error and no SIGBUS. */
int held_file_open(const struct held_file *file)
{
    int copy = file->is_ambiguous ? -1 : memfd_create("held", MFD_CLOEXEC);
    if (copy < 0 ||
        (write(copy, file->data, (size_t)file->status.st_size) == file->status.st_size &&
         hash_head(copy) == file->head))
        return copy;
    close(copy);
    return -1;
}

void held_files_release(struct held_files *files, const struct word_map *needed)
{
    struct word_map old = files->by_key;
    files->by_key = (struct word_map){0};
    for (size_t i = 0; i < old.capacity; i++) {
        struct held_file *file = (void *)(uintptr_t)old.slots[i].value;
        if (file && word_map_get(needed, old.slots[i].key)) {
            pointer_map_put(&files->by_key, old.slots[i].key, file);
        } else if (file) {
            munmap(file->data, (size_t)file->status.st_size);
            free(file);
        }
    }
    word_map_free(&old);
}

void held_files_free(struct held_files *files)
{
    held_files_release(files, &(struct word_map){0});
}
