#include "tools/record/timer/ring.h"

#include "common/procfs.h"
#include "tools/arch/arch.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    SLOTS_FOR_A_CPU = 128,
    FEWEST_SAMPLE_SLOTS = 512,
};

struct timer_entry {
    struct timer_record record;
    size_t order;
    struct timer_segment *segment; /* NULL without a slot */
    uint32_t slot;
    char *text; /* the data, without a slot */
    bool is_done;
};

static uint32_t place_of_frame_pointer(void)
{
    const struct arch *arch = arch_of_host();
    uint64_t places[ARCH_SAMPLED_REGISTER_COUNT];
    for (size_t i = 0; i < COUNT_OF(places); i++)
        places[i] = i;
    struct perf_sample sample = {.register_abi = PERF_SAMPLE_REGS_ABI_64,
                                 .register_mask = arch->sampled_registers,
                                 .registers = cursor_over(places, sizeof places)};
    struct registers registers = {0};
    arch->registers_of_sample(&sample, &registers);
    return (uint32_t)registers.values[arch->frame_pointer];
}

static struct timer_settings choose_settings(uint64_t period, uint32_t stack_size)
{
    cpu_set_t cpus;
    uint32_t slots = sched_getaffinity(0, sizeof cpus, &cpus) == 0
                         ? (uint32_t)CPU_COUNT(&cpus) * SLOTS_FOR_A_CPU
                         : TIMER_MOST_SLOTS;
    slots = SMALLER(LARGER(slots, FEWEST_SAMPLE_SLOTS), TIMER_MOST_SLOTS);
    struct stat namespace = {0};
    stat("/proc/self/ns/pid", &namespace);
    struct timespec tick = {0};
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    uint64_t token;
    if (getrandom(&token, sizeof token, GRND_NONBLOCK) != sizeof token)
        token = hash_word(clock_now(CLOCK_REALTIME));
    return (struct timer_settings){
        .token = token | 1,
        .version = TIMER_RING_VERSION,
        .stack_size = SMALLER(stack_size, TIMER_DATA_SIZE),
        .period = period,
        .tick = nanoseconds_of(tick),
        .pid_namespace = namespace.st_ino,
        .recorder = getpid(),
        .recorder_user = geteuid(),
        .sample_slots = slots,
        .note_slots = slots / 2,
        .frame_pointer = place_of_frame_pointer(),
    };
}

bool timer_reader_open(struct timer_reader *reader, uint64_t period, uint32_t stack_size,
                       uid_t user, struct error *error)
{
    reader->settings = choose_settings(period, stack_size);
    reader->processes.period = period;
    struct timer_segment *shared = timer_segment_create(&reader->settings, user);
    if (!shared)
        return error_set(
            error,
            "cannot make the timer sampler's %zu MB of shared memory: %s; see 'ipcs -lm' "
            "for the limits",
            timer_ring_size(reader->settings.note_slots) >> 20, strerror(errno));
    vector_push(&reader->segments, shared);
    reader->ring = shared->ring;
    return true;
}

static void collect(struct timer_reader *reader);

void timer_reader_close(struct timer_reader *reader)
{
    if (reader->ring) {
        atomic_store(&reader->ring->is_closed, true);
        collect(reader); /* a segment that was never adopted would stay for ever */
    }
    vector_each (segment, &reader->segments)
        timer_segment_free(*segment);
    vector_free(&reader->segments);
    vector_each (entry, &reader->pending)
        free(entry->text);
    vector_free(&reader->pending);
    timer_processes_free(&reader->processes);
}

char *timer_reader_address(const struct timer_reader *reader)
{
    return format_string("%d:%llu", reader->segments.items[0]->id,
                         (unsigned long long)reader->settings.token);
}

bool timer_reader_has_writers(const struct timer_reader *reader)
{
    return timer_segment_has_writers(reader->segments.items[0]);
}

static void add_entry(struct timer_reader *reader, struct timer_entry entry)
{
    entry.order = reader->pending.count;
    vector_push(&reader->pending, entry);
}

static bool is_gone(pid_t pid)
{
    return kill(pid, 0) != 0 && errno == ESRCH;
}

static void free_spent_segments(struct timer_reader *reader)
{
    size_t kept = 0;
    vector_each (segment, &reader->segments) {
        if ((*segment)->maker && timer_segment_is_spent(*segment))
            timer_segment_free(*segment);
        else
            reader->segments.items[kept++] = *segment;
    }
    reader->segments.count = kept;
}

void timer_reader_find_exits(struct timer_reader *reader)
{
    pointer_map_each (struct timer_process, process, &reader->processes.by_pid) {
        if (process->has_exit_pending || !is_gone((pid_t)process->pid))
            continue;
        process->has_exit_pending = true;
        struct timer_record exit = {TIMER_PROCESS_EXIT, .pid = process->pid,
                                    .image = process->image, .time = clock_now(CLOCK_MONOTONIC)};
        add_entry(reader, (struct timer_entry){.record = exit});
    }
    for (uint32_t i = 0; i < reader->settings.note_slots; i++) {
        int writer = atomic_load(&reader->ring->states[i]);
        if (writer > 0 && is_gone(writer))
            atomic_compare_exchange_strong(&reader->ring->states[i], &writer, TIMER_SLOT_FREE);
    }
    free_spent_segments(reader);
}

static void adopt_segment(struct timer_reader *reader, int id)
{
    vector_each (known, &reader->segments) {
        if ((*known)->id == id)
            return;
    }
    struct timer_segment *segment = timer_segment_adopt(&reader->settings, id);
    if (segment)
        vector_push(&reader->segments, segment);
    else
        atomic_fetch_add(&reader->ring->troubles[TIMER_LOST_NOTES], 1);
}

static void collect_from(struct timer_reader *reader, struct timer_segment *segment)
{
    for (uint32_t i = 0; i < segment->slot_count; i++) {
        if (segment->is_pending[i] || atomic_load(&segment->ring->states[i]) != TIMER_SLOT_READY)
            continue;
        struct timer_record record = timer_ring_slot(segment->ring, i)->record;
        if (record.type == TIMER_SAMPLE_RING && record.segment >= 0)
            adopt_segment(reader, record.segment);
        if (record.type == TIMER_SAMPLE_RING ||
            (record.type == TIMER_SAMPLE && record.pid != (uint32_t)segment->maker))
            record.type = 0;
        record.size = SMALLER(record.size, TIMER_DATA_SIZE);
        record.link_count = SMALLER(record.link_count, TIMER_MOST_LINKS);
        /* A process in a time namespace of its own may be far ahead. */
        record.time = SMALLER(record.time, clock_now(CLOCK_MONOTONIC));
        /* A process that was attached to may be another user's. It speaks for no other process,
         * and names no files for us to open. */
        if (reader->only_pid &&
            (record.pid != (uint32_t)reader->only_pid || record.type == TIMER_MAPPINGS))
            record.type = 0;
        /* The process has unloaded something, so the same sizes no longer mean the same code. */
        struct timer_process *process = pointer_map_get(&reader->processes.by_pid, record.pid);
        if (process && record.type == TIMER_MAPPINGS)
            process->memory_summary = 0;
        segment->is_pending[i] = true;
        add_entry(reader, (struct timer_entry){.record = record, .segment = segment, .slot = i});
    }
}

/* The list grows meanwhile. */
static void collect(struct timer_reader *reader)
{
    for (size_t i = 0; i < reader->segments.count; i++)
        collect_from(reader, reader->segments.items[i]);
}

/* The sizes of its code and its writable memory, which are cheaper to read than its mappings. */
static uint64_t summarise_memory(const struct timer_record *sample)
{
    char status[4096];
    procfs_read(THREAD_PATH(sample->pid, sample->tid, "status"), status, sizeof status);
    const char *start = strstr(status, "VmData:");
    const char *end = start ? strstr(start, "VmPTE:") : NULL;
    return end ? hash_bytes(start, (size_t)(end - start)) : 0;
}

/* Only a process that still has the ring can still be the one that was sampled. */
static char *read_mappings(const struct timer_reader *reader, uint32_t pid, uint32_t tid)
{
    FILE *maps = fopen(THREAD_PATH(pid, tid, "maps"), "re");
    if (!maps)
        return NULL;
    char *all = NULL;
    size_t capacity = 0;
    bool is_read = getdelim(&all, &capacity, '\0', maps) > 0;
    fclose(maps);
    if (is_read && (reader->only_pid || strstr(all, " /SYSV00000000 (deleted)\n")))
        return all;
    free(all);
    return NULL;
}

static void look_at_mappings(struct timer_reader *reader, struct timer_record sample)
{
    struct timer_process *process = pointer_map_get(&reader->processes.by_pid, sample.pid);
    /* Code can take the place of as much other code, so a summary is good for only a second. */
    uint64_t time = clock_now(CLOCK_MONOTONIC);
    uint64_t summary = summarise_memory(&sample);
    summary += summary ? time / NANOSECONDS_PER_SECOND : 0;
    bool is_known = process && process->image == sample.image;
    if (is_known && summary && summary == process->memory_summary)
        return;
    /* The sampled thread may have ended, and so may the first one. */
    char *text = read_mappings(reader, sample.pid, sample.tid);
    text = text ? text : read_mappings(reader, sample.pid, sample.pid);
    if (!text)
        return;
    if (is_known)
        process->memory_summary = summary;
    struct timer_record record = {TIMER_MAPPINGS, (uint32_t)strlen(text), .pid = sample.pid,
                                  .image = sample.image, .time = time};
    add_entry(reader, (struct timer_entry){.record = record, .text = text});
}

static int compare_entries(const void *left, const void *right)
{
    const struct timer_entry *a = left;
    const struct timer_entry *b = right;
    return a->record.time != b->record.time ? COMPARE(a->record.time, b->record.time)
                                            : COMPARE(a->order, b->order);
}

/* Goes to /proc for each image whose last word is a sample. */
static void complete_mappings(struct timer_reader *reader)
{
    struct word_map settled = {0};
    vector_sort(&reader->pending, compare_entries);
    for (size_t i = reader->pending.count; i-- > 0;) {
        struct timer_record record = reader->pending.items[i].record;
        if ((record.type != TIMER_SAMPLE && record.type != TIMER_MAPPINGS) ||
            word_map_get(&settled, record.image))
            continue;
        word_map_put(&settled, record.image, true);
        if (record.type == TIMER_SAMPLE)
            look_at_mappings(reader, record);
    }
    word_map_free(&settled);
}

/* If a process has written a list meanwhile, it unloaded something, and /proc may have shown what
 * took its place. The entries from `first_new` on were collected after /proc was read. */
static void drop_overtaken_mappings(struct timer_reader *reader, size_t first_new)
{
    struct timer_entry *entries = reader->pending.items;
    for (size_t i = first_new; i < reader->pending.count; i++) {
        for (size_t j = 0; entries[i].record.type == TIMER_MAPPINGS && j < first_new; j++) {
            if (entries[j].text && entries[j].record.image == entries[i].record.image)
                entries[j].record.type = 0;
        }
    }
}

static void hand_over(struct timer_reader *reader, const struct synthesizer *synthesizer,
                      struct timer_entry *entry)
{
    const struct timer_record *record = &entry->record;
    const struct timer_slot *slot =
        entry->segment ? timer_ring_slot(entry->segment->ring, entry->slot) : NULL;
    timer_processes_take(
        &reader->processes, synthesizer, record,
        cursor_over(slot ? (const void *)slot->data : entry->text, record->size),
        cursor_over(slot ? slot->returns : NULL, record->link_count * sizeof *slot->returns));
    entry->is_done = true;
    free(entry->text);
    if (!entry->segment)
        return;
    entry->segment->is_pending[entry->slot] = false;
    atomic_store(&entry->segment->ring->states[entry->slot], TIMER_SLOT_FREE);
}

/* Hands over, ahead of its time, the first list of mappings after the sample. */
static void bring_mappings_forward(struct timer_reader *reader,
                                   const struct synthesizer *synthesizer,
                                   struct timer_entry *sample, uint64_t drain_time)
{
    struct timer_process *process =
        timer_processes_find(&reader->processes, synthesizer, &sample->record);
    if (!process || sample->record.time <= process->mappings_time)
        return;
    uint64_t time = 0;
    for (struct timer_entry *entry = sample + 1;
         entry < reader->pending.items + reader->pending.count; entry++) {
        const struct timer_record *record = &entry->record;
        if (time && record->time != time)
            break;
        if (record->type == TIMER_MAPPINGS && record->pid == process->pid &&
            record->image == process->image && !entry->is_done) {
            time = record->time;
            hand_over(reader, synthesizer, entry);
        }
    }
    process->mappings_time = time ? time : drain_time;
}

void timer_reader_drain(struct timer_reader *reader, struct synthesizer synthesizer)
{
    uint64_t drain_time = synthesizer.time;
    collect(reader);
    complete_mappings(reader);
    size_t earlier = reader->pending.count;
    collect(reader);
    drop_overtaken_mappings(reader, earlier);
    vector_sort(&reader->pending, compare_entries);
    vector_each (entry, &reader->pending) {
        if (entry->is_done || entry->record.time > drain_time)
            continue;
        /* A sample is late if its thread was held up in the handler, with its code still there. */
        synthesizer.time = reader->last_time = LARGER(reader->last_time, entry->record.time);
        if (entry->record.type == TIMER_SAMPLE)
            bring_mappings_forward(reader, &synthesizer, entry, drain_time);
        hand_over(reader, &synthesizer, entry);
    }
    size_t kept = 0;
    vector_each (entry, &reader->pending) {
        entry->order = kept;
        if (!entry->is_done)
            reader->pending.items[kept++] = *entry;
    }
    reader->pending.count = kept;
    vector_each (segment, &reader->segments)
        atomic_store(&(*segment)->ring->next_slot, 0);
}
