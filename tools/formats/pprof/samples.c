#include "tools/formats/pprof/samples.h"

#include "tools/formats/labels.h"

#include <inttypes.h>

/* The labels that say whose sample it is. */
enum owner_part {
    PROCESS_NAME,
    PROCESS_ID,
    THREAD_NAME,
    THREAD_ID,
    OWNER_PARTS,
};

static const char *const owner_keys[OWNER_PARTS][3] = {
    {"process", "comm", "process.executable.name"},
    {"pid", "process_id", "process.pid"},
    {"thread", "thread name", "thread_name"},
    {"tid", "thread id", "thread_id"},
};

struct reader {
    struct profile *profile;
    struct pprof_message *message;
    struct pprof_list list;
    VECTOR(uint32_t) path;
    struct word_map processes, threads;
    struct tree thread_keys;
    uint64_t counted;
};

static bool take_owner(struct profile *profile, uint32_t owner[OWNER_PARTS], const char *key,
                       const char *value)
{
    for (int part = 0; part < OWNER_PARTS; part++) {
        for (size_t i = 0; i < COUNT_OF(owner_keys[part]); i++) {
            if (strcmp(key, owner_keys[part][i]) != 0)
                continue;
            owner[part] = part == PROCESS_ID || part == THREAD_ID
                              ? (uint32_t)strtoul(value, NULL, 10)
                              : profile_intern(profile, value);
            return true;
        }
    }
    return false;
}

static uint32_t read_labels(struct reader *reader, struct cursor sample,
                            uint32_t owner[OWNER_PARTS])
{
    struct pprof_message *message = reader->message;
    uint32_t set = 0;
    for (struct cursor part; pprof_next_part(&sample, SAMPLE_LABEL, &part);) {
        struct pprof_numbers label = pprof_numbers(message, part);
        const char *unit = pprof_string(message, label.of[LABEL_UNIT]);
        char *key = format_string("%.200s", pprof_string(message, label.of[LABEL_KEY]));
        char *value = label.of[LABEL_TEXT]
                          ? format_string("%.1000s", pprof_string(message, label.of[LABEL_TEXT]))
                          : format_string("%" PRId64 "%s%.50s", (int64_t)label.of[LABEL_NUMBER],
                                          *unit ? " " : "", unit);
        for (char *sign = key; (sign = strchr(sign, '='));)
            *sign = '_';
        if (!take_owner(reader->profile, owner, key, value))
            set = labels_with(reader->profile, set, key, value);
        free(value);
        free(key);
    }
    return set;
}

static uint32_t thread_for(struct reader *reader, const uint32_t owner[OWNER_PARTS])
{
    struct profile *profile = reader->profile;
    uint64_t key = word_of_pair(owner[PROCESS_NAME], owner[PROCESS_ID]);
    uint32_t process = (uint32_t)word_map_get(&reader->processes, key);
    if (!process) {
        word_map_put(&reader->processes, key, process = (uint32_t)profile->processes.count);
        vector_push(&profile->processes, (struct profile_process){.pid = owner[PROCESS_ID],
                                                                  .name = owner[PROCESS_NAME]});
    }
    key = tree_add_path(&reader->thread_keys, owner, OWNER_PARTS);
    uint32_t thread = (uint32_t)word_map_get(&reader->threads, key);
    if (!thread) {
        word_map_put(&reader->threads, key, thread = (uint32_t)profile->threads.count);
        vector_push(&profile->threads,
                    (struct profile_thread){process, owner[THREAD_ID], owner[THREAD_NAME]});
    }
    return thread;
}

static const struct profile_code *code_at(const struct reader *reader, size_t depth)
{
    const struct profile *profile = reader->profile;
    return &profile->codes.items[profile->frames.items[reader->path.items[depth]].code];
}

static void read_stack(struct reader *reader, struct cursor part, struct profile_sample *sample)
{
    struct pprof_message *message = reader->message;
    pprof_read_list(message, part, SAMPLE_LOCATIONS, &reader->list);
    reader->path.count = 0;
    vector_each (id, &reader->list.numbers)
        vector_push(&reader->path, (uint32_t)pprof_find(message, &message->locations, *id));
    size_t depth = reader->path.count;
    if (!depth)
        vector_push(&reader->path, 0);
    bool is_cut =
        depth > 1 && strcmp(profile_string(reader->profile, code_at(reader, depth - 1)->name),
                            "[truncated]") == 0;
    sample->end = is_cut ? STACK_CHAIN_ENDED : STACK_NOT_STATED;
    sample->kind = (uint8_t)code_at(reader, 0)->kind;
    sample->stack =
        tree_add_path(&reader->profile->stacks, reader->path.items, reader->path.count - is_cut);
}

/* A record holds only so many repeats. */
static void add_value(struct reader *reader, struct profile_sample sample, uint64_t count,
                      uint64_t amount)
{
    const uint64_t most_counted = UINT64_C(1) << 37;
    reader->counted += count;
    if (reader->counted > most_counted)
        pprof_fault(reader->message, "it counts more than 2^37 samples");
    while (count && !reader->message->fault) {
        uint64_t taken = SMALLER(count, UINT16_MAX + 1);
        sample.repeats = (uint16_t)(taken - 1);
        sample.period = taken == count ? amount : amount / count * taken;
        vector_push(&reader->profile->samples, sample);
        amount -= sample.period;
        count -= taken;
    }
}

static void add_sample(struct reader *reader, struct cursor part,
                       const struct pprof_column *columns, uint32_t program)
{
    const struct profile_summary *summary = &reader->profile->summary;
    struct profile_sample sample = {.time = summary->start_time +
                                            (summary->end_time - summary->start_time) / 2};
    uint32_t owner[OWNER_PARTS] = {[PROCESS_NAME] = program};
    sample.labels = read_labels(reader, part, owner);
    sample.thread = thread_for(reader, owner);
    read_stack(reader, part, &sample);
    pprof_read_list(reader->message, part, SAMPLE_VALUES, &reader->list);
    const uint64_t *values = reader->list.numbers.items;
    for (size_t i = 0; i < reader->list.numbers.count; i++) {
        const struct pprof_column *column = &columns[i];
        uint64_t amount = values[i] * column->factor;
        sample.event = column->event;
        if (!column->event || !amount)
            continue;
        uint64_t count = column->counter ? values[column->counter - columns]
                                         : (amount + column->grain / 2) / column->grain;
        add_value(reader, sample, LARGER(count, 1), column->measures ? amount : 0);
    }
}

void pprof_add_samples(struct profile *profile, struct pprof_message *message,
                       const struct pprof_column *columns)
{
    struct reader reader = {.profile = profile, .message = message};
    tree_init(&reader.thread_keys);
    /* The first mapping is the program's own. */
    uint32_t program = profile->modules.count > 1 ? profile->modules.items[1].name : 0;
    program = program ? program : profile_intern(profile, "pprof");
    struct cursor rest = message->whole;
    for (struct cursor part; !message->fault && pprof_next_part(&rest, PROFILE_SAMPLE, &part);)
        add_sample(&reader, part, columns, program);
    vector_free(&reader.list.numbers);
    vector_free(&reader.path);
    word_map_free(&reader.processes);
    word_map_free(&reader.threads);
    tree_free(&reader.thread_keys);
}
