#include "tools/record/perf/cycles.h"

#include "common/procfs.h"
#include "tools/perf_events/open.h"

#include <glob.h>
#include <unistd.h>

enum {
    MEASURING_STEPS = 300000,
    OWN_WORK_SHARE = 400,
    FEWEST_TICKS = 10,
    FIRST_TIME_FIELD = 14, /* of /proc/PID/stat: utime, stime, cutime and cstime */
};

#define SLOWEST 0.05 /* cycles in a nanosecond */
#define KEPT 0.75    /* of the earlier readings, at each new one */

/* Each kind of core has counters and a speed of its own. */
static bool has_mixed_cores(void)
{
    glob_t kinds = {0};
    glob("/sys/bus/event_source/devices/*/cpus", GLOB_NOSORT, NULL, &kinds);
    bool has_several = kinds.gl_pathc > 1;
    globfree(&kinds);
    return has_several;
}

double cycles_measure_speed(void)
{
    /* With a period, since some virtual machines have counters that cannot interrupt. */
    struct perf_event_attr attributes = {
        .size = sizeof attributes,
        .type = PERF_TYPE_HARDWARE,
        .config = PERF_COUNT_HW_CPU_CYCLES,
        .sample_period = INT32_MAX,
        .read_format = PERF_FORMAT_TOTAL_TIME_RUNNING,
        .exclude_kernel = 1,
        .exclude_hv = 1,
    };
    int counter = event_open(&attributes, 0, -1);
    if (counter < 0)
        return 0;
    for (volatile int step = 0; step < MEASURING_STEPS; step++) {
    }
    uint64_t count_and_time[2] = {0};
    bool is_read = read(counter, count_and_time, sizeof count_and_time) == sizeof count_and_time;
    close(counter);
    double speed = (double)count_and_time[0] / (double)LARGER(count_and_time[1], 1);
    return is_read && speed >= SLOWEST && !has_mixed_cores() ? speed : 0;
}

static void read_ticks(pid_t pid, uint64_t *user, uint64_t *all)
{
    char text[1024];
    procfs_read(PROCESS_PATH(pid, "stat"), text, sizeof text);
    for (int i = 0; i < 4; i++) {
        uint64_t ticks = procfs_stat_field(text, FIRST_TIME_FIELD + i);
        *user += i % 2 ? 0 : ticks;
        *all += ticks;
    }
}

/* What was counted before the first reading is left out. */
static double growth(struct word_map *now, const struct word_map *before, uint64_t key,
                     uint64_t value)
{
    uint64_t last = word_map_get(before, key);
    word_map_put(now, key, value + 1);
    return last && last <= value + 1 ? (double)(value + 1 - last) : 0;
}

static void read_totals(struct cycles *now, const struct cycles *before,
                        const struct open_events *events, struct pid_list processes)
{
    vector_each (event, &events->all) {
        uint64_t words[3];
        if (event->planned != 0 || event->twin != events->twin ||
            read(event->descriptor, words, sizeof words) < (ssize_t)(2 * sizeof *words))
            continue;
        now->recent.cycles += growth(&now->counts, &before->counts, event->id, words[0]);
        now->recent.nanoseconds += growth(&now->times, &before->times, event->id, words[1]);
    }
    for (size_t i = 0; i < processes.count; i++) {
        uint64_t pid = (uint64_t)processes.items[i];
        uint64_t user = 0;
        uint64_t all = 0;
        read_ticks(processes.items[i], &user, &all);
        now->recent.user_ticks += growth(&now->user_ticks, &before->user_ticks, pid, user);
        now->recent.all_ticks += growth(&now->all_ticks, &before->all_ticks, pid, all);
    }
}

void cycles_follow_speed(struct cycles *cycles, const struct open_events *events,
                         struct pid_list processes)
{
    const struct planned_event *clock = events->plan->events.items;
    if (clock->cycle_speed <= 0 || clock_now(CLOCK_MONOTONIC) < cycles->next_reading)
        return;
    uint64_t began = clock_now(CLOCK_THREAD_CPUTIME_ID);
    struct cycle_totals old = cycles->recent;
    double kept = old.user_ticks < 4 * FEWEST_TICKS ? 1 : KEPT;
    struct cycles now = {.weight = cycles->weight,
                         .recent = {old.cycles * kept, old.nanoseconds * kept,
                                    old.user_ticks * kept, old.all_ticks * kept}};
    read_totals(&now, cycles, events, processes);
    if (now.recent.user_ticks >= FEWEST_TICKS && now.recent.cycles > 0) {
        double counted = clock->event.attributes.exclude_kernel
                             ? now.recent.user_ticks / now.recent.all_ticks
                             : 1;
        now.weight = clock->cycle_speed * now.recent.nanoseconds * counted / now.recent.cycles;
    }
    uint64_t work = clock_now(CLOCK_THREAD_CPUTIME_ID) - began;
    now.next_reading = clock_now(CLOCK_MONOTONIC) + work * OWN_WORK_SHARE;
    cycles_free(cycles);
    *cycles = now;
}

void cycles_free(struct cycles *cycles)
{
    word_map_free(&cycles->counts);
    word_map_free(&cycles->times);
    word_map_free(&cycles->user_ticks);
    word_map_free(&cycles->all_ticks);
}
