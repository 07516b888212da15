#include "tools/perfcollect/lttng_session.h"

#include "common/text.h"
#include "tools/base/files.h"
#include "tools/base/mapped_file.h"
#include "tools/base/message.h"
#include "tools/perfcollect/program.h"

#include <endian.h>
#include <ftw.h>
#include <sys/random.h>
#include <unistd.h>

enum {
    PATIENCE_SECONDS = 20,
    FLUSH_SECONDS = 120,
};

static void set_problem(struct lttng_session *session, int status, const char *output)
{
    const char *error = strstr(output, "Error: ");
    const char *line = error ? error + strlen("Error: ") : output;
    free(session->problem);
    session->is_silent = status == PROGRAM_TIMED_OUT;
    session->problem = session->is_silent ? copy_string("the session daemon does not answer")
                                          : format_string("%.*s", (int)strcspn(line, "\n"), line);
}

static bool run_lttng(struct lttng_session *session, unsigned seconds, const char *const words[])
{
    char *output;
    int status = program_run_quietly(words, seconds, &output);
    if (status != 0)
        set_problem(session, status, output);
    /* Such as "Warning: 12 events were discarded, please refer to ...". */
    const char *loss = strstr(output, " were discarded");
    while (loss && loss > output && loss[-1] != ':' && loss[-1] != '\n')
        loss--;
    if (loss && strcmp(words[1], "stop") == 0)
        warn("LTTng's buffers were full:%.*s; ask for fewer events", (int)strcspn(loss, ",\n"),
             loss);
    free(output);
    return status == 0;
}

#define LTTNG(session, ...)                                                                        \
    run_lttng(session, PATIENCE_SECONDS, (const char *[]){"lttng", __VA_ARGS__, NULL})

/* The cleanup guard can afford to wait for a daemon that hangs. A `create` of ours may still be on
 * its way when we are killed, so a session that is not found is looked for once more. */
static void destroy_for_the_dead(const void *name)
{
    const char *const words[] = {"lttng", "--no-sessiond", "destroy", name, NULL};
    char *output;
    copy_messages_to(NULL);
    if (program_run_quietly(words, 0, &output) != 0) {
        free(output);
        sleep(2);
        program_run_quietly(words, 0, &output);
    }
    free(output);
}

/* `lttng create` makes the new session the current one, which is the user's to choose. */
static bool create(struct lttng_session *session, struct error *error)
{
    const char *home = getenv("LTTNG_HOME");
    if (!home)
        home = getenv("HOME");
    char *path = path_join(home ? home : "/", ".lttngrc");
    struct mapped_file file;
    char *before = NULL;
    if (mapped_file_open(&file, path)) {
        before = format_string("%.*s", (int)SMALLER(file.size, 4096),
                               file.size ? (char *)file.data : "");
        mapped_file_close(&file);
    }
    bool created = LTTNG(session, "create", session->name, "--output", session->directory);
    if (created && before)
        write_whole_file(path, before, strlen(before), error);
    else if (created)
        unlink(path);
    free(before);
    free(path);
    return created;
}

static void enable_kernel_events(struct lttng_session *session)
{
    if (!LTTNG(session, "enable-event", "-s", session->name, "-k",
               "sched_process_exec,sched_process_exit") ||
        !LTTNG(session, "add-context", "-s", session->name, "-k", "-t", "pid", "-t", "procname"))
        warn("there will be no kernel events from LTTng: %s; they need root and lttng-modules",
             session->problem);
}

static bool enable_events(struct lttng_session *session, const struct event_choice *choice,
                          pid_t pid, struct pid_list further)
{
    char *tracepoints = event_choice_tracepoints(choice);
    char *only = format_string("--vpid=%d", pid);
    for (size_t i = 0; i < further.count; i++) {
        char *longer = format_string("%s,%d", only, further.items[i]);
        free(only);
        only = longer;
    }
    const char *name = session->name;
    bool enabled = LTTNG(session, "enable-event", "-s", name, "-u", "--", tracepoints) &&
                   LTTNG(session, "add-context", "-s", name, "-u", "-t", "vpid", "-t", "vtid", "-t",
                         "procname") &&
                   (!pid || LTTNG(session, "track", "-s", name, "-u", only));
    if (enabled && choice->wants_kernel_processes)
        enable_kernel_events(session);
    free(only);
    free(tracepoints);
    return enabled;
}

bool lttng_session_start(struct lttng_session *session, const char *parent,
                         const struct event_choice *choice, pid_t pid, struct pid_list further,
                         struct error *error)
{
    *session = (struct lttng_session){0};
    if (!program_is_installed("lttng")) {
        session->problem = copy_string("it is not installed; run 'jitagent-perfcollect install'");
        return false;
    }
    /* Containers share a daemon and repeat pids. */
    uint32_t salt = 0;
    if (getrandom(&salt, sizeof salt, GRND_NONBLOCK) != sizeof salt)
        salt = (uint32_t)clock_now(CLOCK_MONOTONIC);
    snprintf(session->name, sizeof session->name, "jitagent-%d-%08x", getpid(), salt);
    session->directory = path_join(parent, session->name);
    if (!cleanup_guard_start(&session->cleanup_guard, destroy_for_the_dead, session->name, error)) {
        session->problem = copy_string("its session could not be watched over");
        return false;
    }
    if (!create(session, error)) {
        if (!session->is_silent)
            cleanup_guard_cancel(&session->cleanup_guard);
        return false;
    }
    return enable_events(session, choice, pid, further) && LTTNG(session, "start", session->name);
}

bool lttng_session_rotate(struct lttng_session *session)
{
    return LTTNG(session, "rotate", session->name);
}

void lttng_session_end(struct lttng_session *session)
{
    if (session->cleanup_guard.pid && !session->is_silent)
        run_lttng(session, FLUSH_SECONDS, (const char *[]){"lttng", "stop", session->name, NULL});
    if (session->cleanup_guard.pid && !session->is_silent &&
        !LTTNG(session, "destroy", session->name) && !session->is_silent)
        warn("cannot destroy the LTTng session %s: %s", session->name, session->problem);
    if (session->is_silent)
        warn("LTTng's daemon does not answer; the session %s will be destroyed when it does",
             session->name);
    else
        cleanup_guard_cancel(&session->cleanup_guard);
    free(session->directory);
    free(session->problem);
    *session = (struct lttng_session){0};
}

/* An index has a header of four numbers, the last being the size of an entry. The third number of
 * an entry is how many bits of its packet are used. All are big-endian. */
static int stop_at_events(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    const uint64_t packet_header_bits = UINT64_C(84) * 8;
    struct mapped_file file;
    (void)status, (void)walk;
    if (type != FTW_F || !ends_with(path, ".idx") || !mapped_file_open(&file, path))
        return 0;
    struct cursor index = mapped_file_cursor(&file);
    cursor_seek(&index, 12);
    uint32_t entry_size = be32toh(cursor_u32(&index));
    bool has_events = false;
    for (size_t at = index.at; entry_size && !has_events && !index.failed; at += entry_size) {
        cursor_seek(&index, at + 16);
        has_events = be64toh(cursor_u64(&index)) > packet_header_bits;
    }
    mapped_file_close(&file);
    return has_events;
}

bool lttng_trace_has_events(const char *directory)
{
    return nftw(directory, stop_at_events, 16, FTW_PHYS) == 1;
}
