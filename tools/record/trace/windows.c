#include "tools/record/trace/windows.h"

#include "common/text.h"
#include "tools/base/files.h"
#include "tools/base/message.h"
#include "tools/formats/trace.h"
#include "tools/record/trace/spent_logs.h"
#include "tools/space/read_ahead.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define WINDOW_NAME TRACE_WINDOW_PREFIX "%06u"

/* Also the exit status of the process that completes windows. */
enum completion {
    COMPLETED,
    TO_BE_TRIED_AGAIN, /* a window has no profile yet */
    FAILED,
};

struct window_numbers {
    VECTOR(uint64_t) rising;
};

/* 0 for any other name. */
static unsigned window_number(const char *name)
{
    if (!starts_with(name, TRACE_WINDOW_PREFIX))
        return 0;
    char *end;
    unsigned long number = strtoul(name + strlen(TRACE_WINDOW_PREFIX), &end, 10);
    return (*end && *end != '/') || number > INT_MAX ? 0 : (unsigned)number;
}

static struct window_numbers list_windows(const struct windows *windows)
{
    struct window_numbers numbers = {0};
    DIR *entries = opendir(windows->directory);
    for (struct dirent *entry; entries && (entry = readdir(entries));) {
        if (window_number(entry->d_name))
            vector_push(&numbers.rising, window_number(entry->d_name));
    }
    if (entries)
        closedir(entries);
    vector_sort(&numbers.rising, compare_first_word);
    return numbers;
}

static char *window_path(const struct windows *windows, uint64_t number)
{
    return format_string("%s/" WINDOW_NAME, windows->directory, (unsigned)number);
}

/* The link remembers a window that its owner has moved away, whose name is taken all the same. */
static unsigned last_window(const struct windows *windows)
{
    char target[64] = "";
    char *link = path_join(windows->directory, TRACE_PROFILE);
    unsigned last = readlink(link, target, sizeof target - 1) > 0 ? window_number(target) : 0;
    struct window_numbers numbers = list_windows(windows);
    vector_each (number, &numbers.rising)
        last = LARGER(last, (unsigned)*number);
    vector_free(&numbers.rising);
    free(link);
    return last;
}

struct next_window {
    char *path;
    struct perf_writer *writer;
};

static bool prepare_window(struct next_window *next, const struct windows *windows,
                           const struct recording *recording, struct error *error)
{
    char *path = window_path(windows, windows->count + 1);
    struct trace_claim claim;
    bool is_claimed = trace_claim(&claim, path, error);
    free(path);
    if (!is_claimed)
        return false;
    *next = (struct next_window){claim.path, recording_prepare_trace(recording, claim.path, error)};
    if (next->writer)
        trace_claim_keep(&claim, error);
    else
        trace_claim_undo(&claim, error);
    return next->writer != NULL;
}

static void begin_window(struct windows *windows, struct recording *recording,
                         struct next_window next, uint64_t time)
{
    uint64_t length = windows->options->length;
    bool is_on_time = windows->next_turn && time < windows->next_turn + length / 2;
    windows->next_turn = (is_on_time ? windows->next_turn : time) + length;
    windows->count++;
    if (recording->samples > recording->written_samples)
        trace_print_entry(next.path, MANIFEST_WARNING,
                          "up to %llu samples before this window could not be written",
                          (unsigned long long)(recording->samples - recording->written_samples));
    uint64_t wall_time = time + clock_now(CLOCK_REALTIME) - clock_now(CLOCK_MONOTONIC);
    trace_print_entry(next.path, MANIFEST_WALL_START, "%llu", (unsigned long long)wall_time);
    recording_begin_trace(recording, next.path, next.writer, time);
    free(next.path);
}

bool windows_begin(struct windows *windows, struct recording *recording, uint64_t time)
{
    struct next_window next = {0};
    windows->count = last_window(windows);
    if (!prepare_window(&next, windows, recording, recording->error))
        return false;
    begin_window(windows, recording, next, time);
    return true;
}

/* So that `jitagent report DIRECTORY` shows the newest window. */
static void link_profile(const struct windows *windows)
{
    char *target = format_string(WINDOW_NAME "/" TRACE_PROFILE, windows->count);
    char *link = path_join(windows->directory, TRACE_PROFILE);
    char *draft = format_string("%s.new", link);
    unlink(draft);
    if (symlink(target, draft) != 0 || rename(draft, link) != 0)
        unlink(draft);
    free(draft);
    free(link);
    free(target);
}

static bool lacks_profile(const char *window)
{
    char *samples = path_join(window, TRACE_SAMPLES);
    char *profile = path_join(window, TRACE_PROFILE);
    struct stat status;
    bool lacks = !path_exists(profile) && stat(samples, &status) == 0 && status.st_size > 0;
    free(profile);
    free(samples);
    return lacks;
}

static enum completion complete_window(const struct window_options *options,
                                       const struct recording *recording, const char *window)
{
    if (options->complete(options->context, window, &recording->machine.modules))
        return COMPLETED;
    return lacks_profile(window) ? TO_BE_TRIED_AGAIN : FAILED;
}

/* The current one, and then those that a full disk or a killed recorder left without a profile. */
static enum completion complete_windows(const struct windows *windows,
                                        const struct recording *recording)
{
    const struct window_options *options = windows->options;
    enum completion completion = complete_window(options, recording, recording->trace);
    if (completion == COMPLETED)
        link_profile(windows);
    struct window_numbers numbers = list_windows(windows);
    size_t count = vector_count_at_most(&numbers.rising, windows->count);
    char **paths = allocate(count, sizeof *paths);
    for (size_t i = 0; i < count; i++)
        paths[i] = window_path(windows, numbers.rising.items[i]);
    size_t expired = count_expired(&options->keep, paths, count);
    for (size_t i = 0; i < count; i++) {
        if (i < expired && path_exists(paths[i]))
            remove_tree(paths[i], recording->error);
        else if (completion == COMPLETED && numbers.rising.items[i] < windows->count &&
                 lacks_profile(paths[i]))
            completion = complete_window(options, recording, paths[i]);
        free(paths[i]);
    }
    free(paths);
    vector_free(&numbers.rising);
    return completion;
}

static bool is_idle(struct windows *windows, int flags)
{
    int status = 0;
    if (windows->completer && waitpid(windows->completer, &status, flags) == 0)
        return false;
    windows->has_failed |= WIFEXITED(status) && WEXITSTATUS(status) == FAILED;
    windows->completer = 0;
    return true;
}

/* If there is no process to be had, the next one finds the window without a profile. */
static void start_completer(struct windows *windows, struct recording *recording, uint64_t time)
{
    fflush(NULL);
    pid_t completer = fork();
    if (completer == 0) {
        enum completion completion = complete_windows(windows, recording);
        if (completion != TO_BE_TRIED_AGAIN)
            remove_spent_logs(windows->directory, &recording->machine, time);
        _exit((int)completion);
    }
    if (completer < 0)
        warn("%s will be merged later: cannot start a process: %s", recording->trace,
             strerror(errno));
    windows->completer = LARGER(completer, 0);
}

void windows_turn(struct windows *windows, struct recording *recording, uint64_t time)
{
    modules_read_ahead(&recording->machine.modules);
    /* On a machine too busy to merge in time, windows grow longer and no work piles up. So they do
     * while the disk is full. */
    if (!is_idle(windows, WNOHANG) || time < windows->next_turn)
        return;
    recording_flush(recording);
    struct next_window next = {0};
    struct error error = {0};
    bool is_prepared = perf_writer_waits_for_room(recording->writer)
                           ? error_set(&error, "the disk or the quota is full")
                           : prepare_window(&next, windows, recording, &error);
    if (!is_prepared && !windows->is_overdue)
        warn("%s goes on until the next window can be made: %s", recording->trace, error.message);
    windows->is_overdue = !is_prepared;
    if (!is_prepared)
        return;
    windows->has_failed |= !recording_end_trace(recording, time);
    start_completer(windows, recording, time);
    recording_forget_the_past(recording);
    begin_window(windows, recording, next, time);
}

void windows_wait(struct windows *windows)
{
    is_idle(windows, 0);
}

bool windows_finish(struct windows *windows, struct recording *recording)
{
    return complete_windows(windows, recording) == COMPLETED && !windows->has_failed;
}
