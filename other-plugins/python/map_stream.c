#include "other-plugins/python/map_stream.h"

#include "agent/host/import_hook.h"
#include "agent/include/jitagent.h"
#include "common/text.h"
#include "other-plugins/python/recursion.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* What PyUnstable_PerfMapState_Init opens its map with, before it calls fdopen. */
#define MAP_FLAGS (O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC)
#define NOTHING "/dev/null"

/* The descriptor that the interpreter takes for its map's, until it calls fdopen. */
static _Atomic int stand_in = -1;

/* The interpreter has one such stream, and stdio holds its lock around each write. */
static char line_buffer[JITAGENT_MAX_NAME];
static struct text line;
static struct jitagent_module module = {.struct_size = sizeof module, .name = "Python"};

static void log_line(const char *text)
{
    char *rest;
    uintptr_t address = strtoull(text, &rest, 16);
    size_t size = strtoull(rest, &rest, 16);
    /* A line break in a file's name makes a line that is no entry. */
    if (!address || !size || *rest++ != ' ')
        return;
    if (!module.id) {
        module.id = (uintptr_t)&module;
        jitagent_module_load(&module);
    }
    /* An extension with a JIT of its own may write entries too. */
    bool is_trampoline = starts_with(rest, "py::");
    struct jitagent_code code = {
        .struct_size = sizeof code,
        .address = (const void *)address,
        .size = size,
        .name = rest,
        .kind = is_trampoline ? JITAGENT_KIND_INTERPRETED : JITAGENT_KIND_UNKNOWN,
        .flags = is_trampoline ? JITAGENT_CODE_READABLE : 0,
        .module = module.id,
    };
    jitagent_code_load(&code);
    if (is_trampoline)
        recursion_guard_install();
}

static ssize_t take_text(void *unused, const char *bytes, size_t size)
{
    (void)unused;
    const char *end = bytes + size;
    for (const char *stop; (stop = memchr(bytes, '\n', (size_t)(end - bytes))); bytes = stop + 1) {
        text_add_bytes(&line, bytes, (size_t)(stop - bytes));
        log_line(line.data);
        line = text_over(line_buffer, sizeof line_buffer);
    }
    text_add_bytes(&line, bytes, (size_t)(end - bytes));
    return (ssize_t)size;
}

static bool is_map_of(const char *path, pid_t pid)
{
    char own[48];
    snprintf(own, sizeof own, "/tmp/perf-%d.map", pid);
    return strcmp(path, own) == 0;
}

static int open_file(const char *path, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    bool has_mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE;
    mode_t mode = has_mode ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    if (flags != MAP_FLAGS || !is_map_of(path, getpid()))
        return open64(path, flags, mode);
    int descriptor = open(NOTHING, O_WRONLY | O_CLOEXEC);
    stand_in = descriptor;
    return descriptor;
}

static FILE *open_stream(int descriptor, const char *mode)
{
    if (descriptor < 0 || descriptor != stand_in)
        return fdopen(descriptor, mode);
    stand_in = -1;
    line = text_over(line_buffer, sizeof line_buffer);
    FILE *stream = fopencookie(NULL, "w", (cookie_io_functions_t){.write = take_text});
    if (stream)
        close(descriptor);
    return stream;
}

/* After PyUnstable_PerfTrampoline_SetPersistAfterFork a child copies its parent's map, and dies if
 * there is none. Its log has inherited the entries already. */
static FILE *open_named_stream(const char *path, const char *mode)
{
    bool is_parents_map =
        *mode == 'r' && starts_with(path, "/tmp/perf-") && is_map_of(path, getppid());
    return fopen64(is_parents_map ? NOTHING : path, mode);
}

static bool hook_either(const void *interpreter, const char *large_name, const char *name,
                        void (*replacement)(void))
{
    return import_hook(interpreter, large_name, replacement) ||
           import_hook(interpreter, name, replacement);
}

bool map_stream_divert(const void *interpreter)
{
    return import_hook(interpreter, "fdopen", (void (*)(void))open_stream) &&
           hook_either(interpreter, "fopen64", "fopen", (void (*)(void))open_named_stream) &&
           hook_either(interpreter, "open64", "open", (void (*)(void))open_file);
}
