#include "tests/unit/unit.h"
#include "tools/record/timer/processes.h"
#include "tools/space/machine.h"

enum {
    PAGES = 16,
    PROCESSES = 3,
    FIRST_PID = 5000000, /* above any real one */
};

static void apply(void *machine, const struct perf_record *record)
{
    machine_apply(machine, record);
}

struct model {
    uint32_t image;
    unsigned files[PAGES]; /* 0 where nothing was ever mapped */
};

static void map_at_random(struct model *model, char *line, size_t capacity)
{
    unsigned first = (unsigned)random_below(PAGES);
    unsigned end = first + 1 + (unsigned)random_below(SMALLER(2, PAGES - first));
    unsigned file = 1 + (unsigned)random_below(2);
    snprintf(line, capacity, "%x000-%x000 r-xp 00000000 00:01 %u   /memfd:%u\n", first + 1, end + 1,
             file, file);
    while (first < end)
        model->files[first++] = file;
}

static void check_process(const struct machine *machine, uint32_t pid, const struct model *model)
{
    const struct process *process = pointer_map_get(&machine->processes, pid);
    CHECK(!process == !model->image);
    for (unsigned page = 0; process && page < PAGES; page++) {
        struct site site;
        bool is_mapped = process_find_mapped(process, (page + 1) * UINT64_C(0x1000), &site);
        CHECK(model->files[page] ==
              (is_mapped ? strtoul(strchr(site.module->path, ':') + 1, NULL, 10) : 0));
    }
}

/* Only changes are passed on, so this is what could go wrong. */
TEST(timer_records_keep_address_spaces_right)
{
    struct machine machine = {0};
    struct timer_processes processes = {0};
    struct synthesizer synthesizer = {.handler = apply, .context = &machine};
    struct model models[PROCESSES] = {0};
    for (uint32_t step = 1; step < 20000; step++) {
        uint32_t number = (uint32_t)random_below(PROCESSES);
        uint32_t parent = (number + 1) % PROCESSES;
        struct model *model = &models[number];
        struct timer_record record = {.pid = FIRST_PID + number, .tid = FIRST_PID + number};
        char line[128] = "";
        uint64_t choice = random_below(40);
        if (choice == 0 || !model->image) {
            record.type = models[parent].image && random_below(2) ? TIMER_FORK : TIMER_EXEC;
            record.parent_pid = FIRST_PID + parent;
            *model = record.type == TIMER_FORK ? models[parent] : (struct model){0};
            model->image = step;
        } else if (choice == 1) {
            record.type = TIMER_PROCESS_EXIT;
        } else if (choice < 10) {
            record.type = choice % 2 ? TIMER_SAMPLE : TIMER_THREAD_EXIT;
            record.tid += PROCESSES * (uint32_t)random_below(3);
        } else {
            record.type = TIMER_MAPPINGS;
            map_at_random(model, line, sizeof line);
        }
        record.image = model->image;
        synthesizer.time = step;
        timer_processes_take(&processes, &synthesizer, &record, cursor_over(line, strlen(line)),
                             (struct cursor){0});
        if (record.type == TIMER_PROCESS_EXIT)
            *model = (struct model){0};
        if (record.type != TIMER_MAPPINGS && record.type != TIMER_THREAD_EXIT)
            check_process(&machine, record.pid, model);
    }
    timer_processes_free(&processes);
    machine_free(&machine);
}
