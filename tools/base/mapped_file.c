#include "tools/base/mapped_file.h"

#include "tools/base/range_map.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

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

static void close_keeping_errno(int descriptor)
{
    int saved_errno = errno;
    close(descriptor);
    errno = saved_errno;
}

static bool map_path(struct mapped_file *file, struct rooted_path path, bool follow)
{
    *file = (struct mapped_file){0};
    /* Without O_NONBLOCK a FIFO would hang the open. */
    int descriptor = path_open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    if (descriptor < 0)
        return false;
    bool mapped = map_descriptor(file, descriptor, follow);
    close_keeping_errno(descriptor);
    return mapped;
}

bool mapped_file_open(struct mapped_file *file, const char *path)
{
    return map_path(file, (struct rooted_path){NULL, path}, false);
}

bool mapped_file_open_in(struct mapped_file *file, struct rooted_path path)
{
    return map_path(file, path, false);
}

bool mapped_file_open_descriptor(struct mapped_file *file, int descriptor)
{
    *file = (struct mapped_file){0};
    return map_descriptor(file, descriptor, false);
}

static bool write_all(int target, const char *bytes, size_t size)
{
    for (ssize_t written; size; bytes += written, size -= (size_t)written) {
        if ((written = write(target, bytes, size)) < 0)
            return false;
    }
    return true;
}

static bool copy_to_end(int source, int target)
{
    char buffer[64 << 10];
    for (ssize_t size; (size = read(source, buffer, sizeof buffer)) != 0;) {
        if (size < 0 && errno == EAGAIN)
            poll(&(struct pollfd){.fd = source, .events = POLLIN}, 1, -1);
        else if (size < 0 ? errno != EINTR : !write_all(target, buffer, (size_t)size))
            return false;
    }
    return true;
}

/* A copy can be gigabytes, so memory is the second choice. */
static int open_room_for_copy(void)
{
    const char *directory = getenv("TMPDIR");
    int copy = open(directory ? directory : "/tmp", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    return copy >= 0 ? copy : memfd_create("input", MFD_CLOEXEC);
}

static bool map_copy(struct mapped_file *file, int source)
{
    int copy = open_room_for_copy();
    if (copy < 0)
        return false;
    bool mapped = copy_to_end(source, copy) && map_descriptor(file, copy, false);
    close_keeping_errno(copy);
    return mapped;
}

bool mapped_file_open_input(struct mapped_file *file, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !(S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)))
        return mapped_file_open(file, path);
    *file = (struct mapped_file){0};
    /* Opening /dev/stdin anew fails for a socket, and hangs for a FIFO whose writer is done. */
    struct stat standard;
    if (fstat(STDIN_FILENO, &standard) == 0 && standard.st_dev == status.st_dev &&
        standard.st_ino == status.st_ino)
        return map_copy(file, STDIN_FILENO);
    int source = open(path, O_RDONLY | O_CLOEXEC);
    if (source < 0)
        return false;
    bool mapped = map_copy(file, source);
    close_keeping_errno(source);
    return mapped;
}

/* Returns how much it has filled. gzip data may be several members, one after another. */
static size_t inflate_some(z_stream *stream, const uint8_t *end, char *room, size_t size,
                           bool *is_whole)
{
    stream->next_out = (Bytef *)room;
    stream->avail_out = (uInt)size;
    for (int result = Z_OK; result == Z_OK && stream->avail_out;) {
        stream->avail_in = (uInt)SMALLER(end - stream->next_in, 1 << 30);
        result = inflate(stream, Z_NO_FLUSH);
        *is_whole = result == Z_STREAM_END;
        if (*is_whole && stream->next_in < end)
            result = inflateReset(stream);
    }
    return size - stream->avail_out;
}

bool mapped_file_unzip(struct mapped_file *file, const char *magic, bool *is_whole)
{
    char buffer[64 << 10];
    const uint8_t *end = file->data + file->size;
    z_stream stream = {.next_in = file->data};
    bool has_ended = false;
    size_t size = inflateInit2(&stream, 16 + MAX_WBITS) == Z_OK
                      ? inflate_some(&stream, end, buffer, 8, &has_ended)
                      : 0;
    if (size < 8 || memcmp(buffer, magic, 8) != 0) {
        inflateEnd(&stream);
        return true;
    }
    int copy = open_room_for_copy();
    while (copy >= 0 && size && write_all(copy, buffer, size))
        size = inflate_some(&stream, end, buffer, sizeof buffer, &has_ended);
    inflateEnd(&stream);
    struct mapped_file contents = {0};
    bool mapped = !size && map_descriptor(&contents, copy, false);
    if (copy >= 0)
        close_keeping_errno(copy);
    if (!mapped)
        return false;
    *is_whole = has_ended;
    contents.status = file->status;
    mapped_file_close(file);
    *file = contents;
    return true;
}

bool mapped_file_follow(struct mapped_file *file, struct rooted_path path)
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
