/* What a sampled process may leave in the timer sampler's slots: records, each with its data. */
#include "tests/fuzz/fuzz.h"
#include "tools/arch/x86_64/arch.h"
#include "tools/record/timer/processes.h"
#include "tools/unwind/unwinder.h"

struct follower {
    struct machine machine;
    struct rules *rules;
};

static void follow(void *context, const struct perf_record *record)
{
    static struct walk walk;
    struct follower *follower = context;
    machine_apply(&follower->machine, record);
    if (record->type != PERF_RECORD_SAMPLE)
        return;
    const struct thread *thread =
        machine_thread_at(&follower->machine, record->pid, record->tid, record->time);
    unwind_sample(follower->rules, thread->process, &record->sample, &walk);
}

static void fuzz(struct cursor input)
{
    struct follower follower = {.rules = rules_create(arch_x86_64)};
    struct timer_processes processes = {.period = 1000};
    struct synthesizer synthesizer = {.handler = follow, .context = &follower, .id = 1};
    for (struct timer_record record; cursor_left(&input) >= sizeof record;) {
        cursor_copy(&input, &record, sizeof record);
        size_t size = SMALLER(record.size, cursor_left(&input));
        synthesizer.time++;
        timer_processes_take(&processes, &synthesizer, &record,
                             cursor_over(cursor_take(&input, size), size), (struct cursor){0});
    }
    timer_processes_free(&processes);
    machine_free(&follower.machine);
    rules_free(follower.rules);
}
