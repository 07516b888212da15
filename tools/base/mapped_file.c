#include "tools/base/mapped_file.h"

#include "tools/base/range_map.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#define ROOM_TO_GROW (UINT64_C(16) << 30)

/* The handler may read this: the fault is synchronous, and never comes from inside the map. */
static struct range_map mappings;
static size_t page_size;

static void on_bus_error(int number, siginfo_t *information, void *context)
{
    (void)context;
    uintptr_t page = (uintptr_t)information->si_addr & ~(page_size - 1);
    if (information->si_code <= 0 || !range_map_find(&mappings, page) ||
        mmap((void *)page, page_size, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

static void guard(const struct mapped_file *file)
{
    if (!page_size) {
        page_size = (size_t)sysconf(_SC_PAGESIZE);
        struct sigaction action = {.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO};
        sigaction(SIGBUS, &action, NULL);
    }
    uintptr_t start = (uintptr_t)file->data;
    range_map_insert(&mappings, (struct range){.start = start, .end = start + file->mapped_size});
}

static bool map_descriptor(struct mapped_file *file, int descriptor, bool follow)
{
    if (fstat(descriptor, &file->status) != 0)
        return false;
    if (!S_ISREG(file->status.st_mode)) {
        errno = S_ISDIR(file->status.st_mode) ? EISDIR : ENODEV;
        return false;
    }
    file->size = (size_t)file->status.st_size;
    void *data = MAP_FAILED;
    if (follow) {
        file->mapped_size = file->size + ROOM_TO_GROW;
        data = mmap(NULL, file->mapped_size, PROT_READ, MAP_SHARED, descriptor, 0);
    }
    if (data == MAP_FAILED) {
        file->mapped_size = LARGER(file->size, 1);
        data = mmap(NULL, file->mapped_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE,
                    descriptor, 0);
    }
    if (data == MAP_FAILED)
        return false;
    file->data = data;
    guard(file);
    return true;
}

static bool map_path(struct mapped_file *file, const char *path, bool follow)
{
    *file = (struct mapped_file){0};
    /* Without O_NONBLOCK a FIFO would hang the open. */
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (descriptor < 0)
        return false;
    bool mapped = map_descriptor(file, descriptor, follow);
    int saved_errno = errno;
    close(descriptor);
    errno = saved_errno;
    return mapped;
}

bool mapped_file_open(struct mapped_file *file, const char *path)
{
    return map_path(file, path, false);
}

bool mapped_file_follow(struct mapped_file *file, const char *path)
{
    return map_path(file, path, true);
}

void mapped_file_close(struct mapped_file *file)
{
    struct range taken;
    if (file->data) {
        range_map_take(&mappings, (uintptr_t)file->data, (uintptr_t)file->data + 1, &taken);
        munmap(file->data, file->mapped_size);
    }
    *file = (struct mapped_file){0};
}

void mapped_file_release(const struct mapped_file *file, size_t size)
{
    if (file->data)
        madvise(file->data, SMALLER(size, file->mapped_size) & ~(page_size - 1), MADV_DONTNEED);
}
