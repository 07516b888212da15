/* /tmp/perf-PID.map: one line of "START SIZE NAME" for each method, written at once.
 * The file is made with the first method, by when a runtime that writes its own has opened it. */
#include "agent/sinks/sink.h"

#include "agent/host/owned_file.h"
#include "agent/host/warning.h"
#include "common/text.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

static struct owned_file file;
static struct owned_file parent_file;
static struct jitagent_log_identity identity;
static enum {
    NOT_MADE,
    WRITING,
    GIVEN_UP,
} state;

static bool predates_process(const struct stat *status)
{
    /* File times and the start time are both coarse; a file in doubt is left alone. */
    const uint64_t slack = 20 * NANOSECONDS_PER_MILLISECOND;
    uint64_t boot = clock_now(CLOCK_REALTIME) - clock_now(CLOCK_BOOTTIME);
    uint64_t tick = NANOSECONDS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
    return nanoseconds_of(status->st_mtim) + slack < boot + identity.start_ticks * tick;
}

/* Returns -ESTALE for a map that the runtime writes, which is no cause for a warning. */
static int replace_leftover(const char *path)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return -errno;
    if (!is_plain_own_file(&status))
        return -EEXIST;
    if (!owned_file_is_leftover(path) || (identity.exec_count == 0 && !predates_process(&status)))
        return -ESTALE;
    return unlink(path) == 0 ? owned_file_create(&file, path, 0600) : -errno;
}

static int make_file(const char *path)
{
    int result = owned_file_create(&file, path, 0600);
    if (result == -EEXIST)
        result = replace_leftover(path);
    /* Without the parent's lines the child's own are still worth having. */
    if (result == 0 && parent_file.size)
        owned_file_append_file(&file, &parent_file);
    return result;
}

static int write_line(const struct jitagent_code *code)
{
    static char line[JITAGENT_MAX_NAME + 128];
    struct text text = text_over(line, sizeof line - 1);
    text_add_number(&text, (uintptr_t)code->address, 16);
    text_add_char(&text, ' ');
    text_add_number(&text, code->size, 16);
    text_add_char(&text, ' ');
    text_add_bytes(&text, code->name, strnlen(code->name, JITAGENT_MAX_NAME));
    for (size_t i = 0; i < text.length; i++)
        line[i] = plain_character(line[i]);
    line[text.length] = '\n';
    return owned_file_append(&file, line, text.length + 1);
}

static void perf_map_open(const struct config *config, const struct jitagent_log_identity *process)
{
    (void)config;
    owned_file_close(&file);
    if (state == WRITING)
        parent_file = file;
    identity = *process;
    state = NOT_MADE;
}

static void perf_map_code_load(const struct jitagent_code *code)
{
    static char path[64];
    int result = 0;
    if (state == GIVEN_UP)
        return;
    if (state == NOT_MADE) {
        snprintf(path, sizeof path, "/tmp/perf-%u.map", identity.pid);
        result = make_file(path);
        state = WRITING;
    }
    if (result == 0)
        result = write_line(code);
    if (result == 0)
        return;
    state = GIVEN_UP;
    owned_file_close(&file);
    if (result != -ESTALE)
        warning("cannot write %s: %s", path,
                result == -EEXIST ? "it is a link or another user's file"
                                  : owned_file_error(result));
}

static void perf_map_close(void)
{
    owned_file_close(&file);
    state = NOT_MADE;
    parent_file.size = 0;
}

const struct sink perf_map_sink = {
    .output = OUTPUT_PERF_MAP,
    .open = perf_map_open,
    .close = perf_map_close,
    .code_load = perf_map_code_load,
};
