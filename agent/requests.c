/* Carries out the requests of recorders, one at a time, and the stop that a killed one never sent.
 */
#include "agent/include/jitagent_events.h"

#include "agent/host/lock.h"
#include "agent/host/thread.h"
#include "agent/recorders.h"
#include "agent/sinks/sink.h"
#include "agent/visits.h"
#include "common/basics.h"
#include "common/runtimes.h"

#include <errno.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    STEP_MILLISECONDS = 10,
    WATCH_INTERVAL = 200000000, /* nanoseconds */
    MOST_STEPS = 2000,
    UNNUMBERED = 1,
};

static atomic_bool is_busy;
static atomic_uint requests_done;
/* These belong to whoever has set `is_busy`. */
static void (*turn_plugin)(const char *options);
static pid_t watching_in;

static bool take_turn(void)
{
    for (int steps = 0; atomic_exchange(&is_busy, true); steps++) {
        if (steps == MOST_STEPS)
            return false;
        poll(NULL, 0, STEP_MILLISECONDS);
    }
    return true;
}

static void dismiss(uint64_t recorder)
{
    if (visit_end(recorder, turn_plugin) && turn_plugin)
        turn_plugin(NULL);
    else
        sink_demand_changed();
}

/* False if none is left to watch. */
static bool dismiss_the_dead(void)
{
    uint64_t watched[MOST_RECORDERS];
    size_t count = 0;
    struct entry entry;
    bool has_more = !lock_enter(&entry);
    if (!has_more) {
        each_recorder (recorder) {
            if (recorder->is_watched)
                watched[count++] = recorder->wishes.recorder;
        }
    }
    lock_leave(&entry);
    for (size_t i = 0; i < count; i++) {
        if (recorder_is_alive(watched[i]))
            has_more = true;
        else
            dismiss(watched[i]);
    }
    return has_more;
}

/* It looks at once after a request, so that the thread does not outlast the last recorder. */
static void *watch(void *unused)
{
    for (bool has_more = true; has_more;) {
        unsigned seen = requests_done;
        if (take_turn()) {
            has_more = dismiss_the_dead();
            watching_in = has_more ? watching_in : 0;
            is_busy = false;
        }
        if (has_more)
            syscall(SYS_futex, &requests_done, FUTEX_WAIT_IN_PROCESS, seen,
                    &(struct timespec){.tv_nsec = WATCH_INTERVAL});
    }
    return unused;
}

static void start_watching(void)
{
    if (watching_in != getpid() && thread_start(watch))
        watching_in = getpid();
}

static void carry_out(const char *request)
{
    static struct config wishes;
    bool is_start = starts_with(request, PLUGIN_ATTACH_START);
    if (!is_start && !starts_with(request, PLUGIN_ATTACH_STOP))
        return;
    const char *options = request + strlen(is_start ? PLUGIN_ATTACH_START : PLUGIN_ATTACH_STOP);
    wishes = (struct config){0};
    if (turn_plugin && is_start)
        config_read_environment(&wishes);
    config_apply_options(&wishes, options);
    wishes.recorder = LARGER(wishes.recorder, UNNUMBERED);
    dismiss_the_dead();
    if (!is_start) {
        dismiss(wishes.recorder);
        return;
    }
    if (visit_begin(&wishes, turn_plugin) == 1 && turn_plugin)
        turn_plugin(options);
    else
        sink_demand_changed();
    start_watching();
}

void jitagent_obey(const char *request, void (*turn)(const char *options))
{
    int saved_errno = errno;
    if (request && take_turn()) {
        turn_plugin = turn;
        carry_out(request);
        is_busy = false;
        requests_done++;
        syscall(SYS_futex, &requests_done, FUTEX_WAKE_IN_PROCESS, 1);
    }
    errno = saved_errno;
}
