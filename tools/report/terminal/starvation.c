#include "tools/report/terminal/starvation.h"

#include "common/dotnet/task_frames.h"
#include "common/event_names.h"
#include "common/text.h"
#include "tools/formats/requests.h"
#include "tools/report/terminal/names.h"

enum {
    BLOCKERS_SHOWN = 3,
    FRAMES_SHOWN = 4,
};

struct starvation {
    uint64_t first, last;
    uint64_t most_workers;
    bool has_lulls;
};

struct blocker {
    uint64_t time, count;
    uint32_t names[FRAMES_SHOWN]; /* innermost first */
};

struct blockers {
    VECTOR(struct blocker) list;
    struct word_map by_names; /* one more than the index */
};

static bool is_of_type(const struct profile *profile, const struct profile_runtime_event *event,
                       enum jitagent_event_type type)
{
    return strcmp(profile_string(profile, event->name), event_type_name(type)) == 0;
}

/* The pool itself says so when its queue stands still. For threads that wait for tasks it adds
 * others at once, but only up to twice the processors; after that, work waits for each new one. */
static struct starvation find_starvation(const struct profile *profile)
{
    struct starvation found = {0};
    uint64_t earlier_workers = 0;
    bool has_recovered = false;
    vector_each (event, &profile->runtime_events) {
        if (!is_of_type(profile, event, JITAGENT_EVENT_THREAD_POOL))
            continue;
        const struct profile_field *reason = event_field(profile, event, "reason");
        const struct profile_field *workers = event_field(profile, event, "workers");
        const struct profile_field *processors = event_field(profile, event, "processors");
        if (!reason || reason->type != FIELD_TEXT || !workers)
            continue;
        bool is_beyond_limit = processors && workers->value > 2 * processors->value;
        if (strcmp(profile_string(profile, (uint32_t)reason->value), "starvation") == 0 ||
            (is_beyond_limit && workers->value > earlier_workers)) {
            found.first = found.first ? found.first : event->time;
            found.last = event->time;
            found.most_workers = LARGER(found.most_workers, workers->value);
            found.has_lulls = has_recovered;
        }
        has_recovered |= found.first && processors && !is_beyond_limit;
        earlier_workers = workers->value;
    }
    return found;
}

/* Below the program's own frames, only the call that waits is of interest. */
static void name_blocker(const struct profile *profile, uint32_t node, struct blocker *blocker)
{
    size_t count = 1;
    for (; node && count < FRAMES_SHOWN; node = profile->stacks.nodes.items[node].parent) {
        uint32_t frame = profile->stacks.nodes.items[node].label;
        const struct profile_code *code = &profile->codes.items[profile->frames.items[frame].code];
        const char *name = profile_string(profile, code->name);
        enum frame_role role = task_frame_role(name);
        if (!(code->flags & CODE_IS_MANAGED) || code->kind == CODE_STUB ||
            starts_with(name, "System.Diagnostics.Tracing."))
            continue;
        if (role == FRAME_IS_OTHER || role == FRAME_IS_ASYNC_METHOD)
            blocker->names[count++] = code->name;
        else if (count == 1)
            blocker->names[0] = code->name;
    }
}

static void add_blocker(struct blockers *blockers, const struct profile *profile,
                        const struct profile_runtime_event *event)
{
    struct blocker named = {0};
    name_blocker(profile, event->stack, &named);
    /* Inlining changes the call that waits, so it does not tell blockers apart. */
    uint64_t key = hash_bytes(named.names + 1, sizeof named.names - sizeof named.names[0]);
    size_t number = word_map_get(&blockers->by_names, key);
    if (!number || !blockers->list.items) {
        vector_push(&blockers->list, named);
        number = blockers->list.count;
        word_map_put(&blockers->by_names, key, number);
    }
    struct blocker *blocker = &blockers->list.items[number - 1];
    blocker->count += event->repeats + (uint64_t)1;
    blocker->time += event->duration * (event->repeats + (uint64_t)1);
}

static void write_blocker(FILE *stream, const struct profile *profile,
                          const struct blocker *blocker, size_t width)
{
    const int indent = 14;
    fprintf(stream, "          %.2f s in %llu waits:\n", (double)blocker->time / 1e9,
            (unsigned long long)blocker->count);
    for (size_t i = 0; i < FRAMES_SHOWN; i++) {
        if (!blocker->names[i])
            continue;
        fprintf(stream, "%*s", indent, "");
        print_name(stream, profile_string(profile, blocker->names[i]), room_after(width, indent));
        fputc('\n', stream);
    }
}

static bool has_waits(const struct profile *profile)
{
    vector_each (event, &profile->events) {
        if (event->view == VIEW_OFF_CPU)
            return true;
    }
    return false;
}

void write_starvation(FILE *stream, const struct profile *profile, size_t width)
{
    struct starvation found = find_starvation(profile);
    if (!found.first)
        return;
    fprintf(
        stream,
        "Starved:  the thread pool ran out of threads %sfrom %.1f s to %.1f s, and grew to %llu\n",
        found.has_lulls ? "on and off " : "",
        (double)(found.first - profile->summary.start_time + profile->skipped_time) / 1e9,
        (double)(found.last - profile->summary.start_time + profile->skipped_time) / 1e9,
        (unsigned long long)found.most_workers);
    struct blockers blockers = {0};
    vector_each (event, &profile->runtime_events) {
        if (is_of_type(profile, event, JITAGENT_EVENT_TASK_WAIT))
            add_blocker(&blockers, profile, event);
    }
    fputs(blockers.list.count ? "          Its threads were blocked by waiting for tasks:\n"
          : profile_has_logical_stacks(profile)
              ? "          None waited for a task; --off-cpu shows what else blocks them.\n"
          : has_waits(profile)
              ? "          --view off-cpu shows what blocks them.\n"
              : "          Record with --requests or --off-cpu to see what blocks them.\n",
          stream);
    vector_sort(&blockers.list, compare_first_word);
    for (size_t i = 1; i <= SMALLER(blockers.list.count, BLOCKERS_SHOWN); i++)
        write_blocker(stream, profile, &blockers.list.items[blockers.list.count - i], width);
    vector_free(&blockers.list);
    word_map_free(&blockers.by_names);
}
