/* A Mono profiler that appends each method's name to a file with one write: the least that a log
 * can cost which survives SIGKILL without a mapping. */
#include <fcntl.h>
#include <mono/metadata/debug-helpers.h>
#include <mono/metadata/profiler.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int file;

static void on_jit_done(MonoProfiler *profiler, MonoMethod *method, MonoJitInfo *info)
{
    (void)profiler, (void)info;
    char *name = mono_method_full_name(method, 1);
    if (write(file, name, strlen(name) + 1) < 0)
        abort();
    mono_free(name);
}

void mono_profiler_init_write(const char *description);

/* `description` is "write:PATH". */
void mono_profiler_init_write(const char *description)
{
    file = open(description + strlen("write:"), O_WRONLY | O_CREAT | O_APPEND, 0600);
    mono_profiler_set_jit_done_callback(mono_profiler_create(NULL), on_jit_done);
}
