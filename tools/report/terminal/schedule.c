#include "tools/report/terminal/schedule.h"

#include "tools/report/terminal/names.h"

static int compare_rows(const void *left, const void *right)
{
    const struct profile_schedule *a = left;
    const struct profile_schedule *b = right;
    return a->waiting != b->waiting   ? COMPARE(b->waiting, a->waiting)
           : a->running != b->running ? COMPARE(b->running, a->running)
                                      : COMPARE(a->thread, b->thread);
}

static void write_row(FILE *stream, const struct view *view, const struct profile_schedule *row)
{
    const struct profile *profile = view->profile;
    const struct profile_thread *thread = &profile->threads.items[row->thread];
    fprintf(stream, "%10.3f %10.3f %10.3f %8u %6u ", (double)row->running / 1e6,
            (double)row->waiting / 1e6, (double)row->blocked / 1e6, row->switches, row->migrations);
    if (row->wakeups)
        fprintf(stream, "%8u %9.1f %9.1f %14.6f ", row->wakeups,
                (double)row->latency_sum / row->wakeups / 1e3, (double)row->latency_max / 1e3,
                (double)row->latency_max_time / 1e9);
    else
        fprintf(stream, "%8s %9s %9s %14s ", "-", "-", "-", "-");
    fprintf(stream, "%7u %7u  ", profile->processes.items[thread->process].pid, thread->tid);
    print_name(stream, profile_string(profile, thread->name), 0);
    fputc('\n', stream);
}

bool write_schedule(FILE *stream, const struct view *view)
{
    const struct profile *profile = view->profile;
    if (!profile->schedules.count)
        return error_set(
            view->error,
            "the profile has no context switches; record with '-a --sched' or --off-cpu");
    VECTOR(struct profile_schedule) rows = {0};
    bool has_wakeups = false;
    vector_each (row, &profile->schedules) {
        has_wakeups |= row->wakeups > 0;
        if (view->thread_is_chosen[row->thread])
            vector_push(&rows, *row);
    }
    vector_sort(&rows, compare_rows);
    size_t limit = view->options->limit;
    size_t shown = limit ? SMALLER(limit, rows.count) : rows.count;
    const struct profile_summary *summary = &profile->summary;
    fprintf(stream, "Threads:  %zu of %zu in %.2f s, %llu events lost%s\n", shown, rows.count,
            (double)profile_duration(profile) / NANOSECONDS_PER_SECOND,
            (unsigned long long)summary->lost_samples,
            summary->lost_samples ? " (times may be off; raise --buffer-size)" : "");
    if (!has_wakeups)
        fputs("Wake-ups were not recorded, so the wait for a CPU after one counts as blocked; "
              "'-a --sched' has them.\n",
              stream);
    fprintf(stream, "\n%10s %10s %10s %8s %6s %8s %9s %9s %14s\n", "Running", "Waiting", "Blocked",
            "", "", "", "Wake-up", "latency", "Longest");
    fprintf(stream, "%10s %10s %10s %8s %6s %8s %9s %9s %14s %7s %7s  %s\n", "ms", "ms", "ms",
            "Switches", "Moves", "Wake-ups", "mean us", "max us", "began at s", "PID", "TID",
            "Thread");
    for (size_t i = 0; i < shown; i++)
        write_row(stream, view, &rows.items[i]);
    vector_free(&rows);
    return true;
}
