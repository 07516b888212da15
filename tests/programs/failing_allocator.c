/* Preloaded, it makes the allocations that jitagent's libraries ask for fail.
 *
 *   ALLOCATIONS=FILE   each one is listed there, as FUNCTION:LIBRARY+OFFSET, with ! if it failed
 *   FAIL_NUMBER=N      the Nth fails, counted from 1
 *   FAIL_SITE=LINE     every one fails that would be listed so */
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <search.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define FAILS() fails(__func__, __builtin_return_address(0))
#define NEXT(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): glibc's names
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static bool is_ready;

__attribute__((constructor)) static void begin(void)
{
    is_ready = true;
}

static bool fails(const char *function, void *caller)
{
    static atomic_long count;
    struct dl_find_object found;
    if (!is_ready || _dl_find_object(caller, &found) != 0)
        return false;
    const char *library = strrchr(found.dlfo_link_map->l_name, '/');
    const char *list = getenv("ALLOCATIONS");
    if (!library || !strstr(library, "jitagent") || !list)
        return false;
    char site[256];
    int length = snprintf(site, sizeof site - 2, "%s:%s+%tx", function, library + 1,
                          (char *)caller - (char *)found.dlfo_map_start);
    const char *number = getenv("FAIL_NUMBER");
    const char *chosen = getenv("FAIL_SITE");
    bool is_failing =
        (number && ++count == strtol(number, NULL, 10)) || (chosen && strcmp(chosen, site) == 0);
    if (is_failing)
        site[length++] = '!';
    site[length++] = '\n';
    int file = open(list, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    if (write(file, site, (size_t)length) != length)
        abort();
    close(file);
    if (is_failing)
        errno = ENOMEM;
    return is_failing;
}

void *malloc(size_t size)
{
    return FAILS() ? NULL : __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    return FAILS() ? NULL : __libc_calloc(count, size);
}

void *realloc(void *memory, size_t size)
{
    return FAILS() ? NULL : __libc_realloc(memory, size);
}

void *mmap(void *address, size_t size, int protection, int flags, int file, off_t offset)
{
    return FAILS() ? MAP_FAILED
                   : (void *)syscall(SYS_mmap, address, size, protection, flags, file, offset);
}

/* These allocate inside libc. */

char *strdup(const char *string)
{
    return FAILS() ? NULL : NEXT(strdup)(string);
}

void *tsearch(const void *key, void **root, int (*compare)(const void *, const void *))
{
    return FAILS() ? tfind(key, root, compare) : NEXT(tsearch)(key, root, compare);
}

FILE *fopen(const char *path, const char *mode)
{
    return FAILS() ? NULL : NEXT(fopen)(path, mode);
}

FILE *fopencookie(void *cookie, const char *mode, cookie_io_functions_t functions)
{
    return FAILS() ? NULL : NEXT(fopencookie)(cookie, mode, functions);
}

DIR *opendir(const char *path)
{
    return FAILS() ? NULL : NEXT(opendir)(path);
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                   void *argument)
{
    return FAILS() ? EAGAIN : NEXT(pthread_create)(thread, attributes, run, argument);
}
