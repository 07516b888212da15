#include "tools/report/annotate/annotate.h"

#include "tools/base/files.h"
#include "tools/report/annotate/disassembly.h"
#include "tools/report/annotate/instructions.h"
#include "tools/report/filter.h"
#include "tools/report/terminal/names.h"
#include "tools/report/view.h"

enum {
    CANDIDATES_SHOWN = 20
};

/* Samples for each node of the profile's stacks. */
struct weights {
    uint64_t *self;
    uint64_t *total;
    uint64_t all;
    struct weight_unit unit;
};

struct tally {
    uint64_t self;
    uint64_t total;
    uint32_t number; /* of a name or a code */
};

static int compare_tallies(const void *left, const void *right)
{
    const struct tally *a = left;
    const struct tally *b = right;
    return a->self != b->self     ? COMPARE(b->self, a->self)
           : a->total != b->total ? COMPARE(b->total, a->total)
                                  : COMPARE(a->number, b->number);
}

static bool weigh(struct weights *weights, const struct profile *profile,
                  const struct report_options *options, struct error *error)
{
    uint16_t event = 0;
    bool *chosen = choose_threads(profile, options, error);
    bool is_valid = chosen && choose_event(profile, options, &event, error);
    size_t count = profile->stacks.nodes.count;
    *weights =
        (struct weights){allocate(count, sizeof(uint64_t)), allocate(count, sizeof(uint64_t)), 0,
                         profile_weight_unit(profile, &profile->events.items[event])};
    vector_each (sample, &profile->samples) {
        bool is_chosen = is_valid && sample->event == event && chosen[sample->thread];
        uint64_t counts = is_chosen ? profile_weight(profile, sample) : 0;
        weights->self[sample->stack] += counts;
        weights->all += counts;
    }
    for (size_t node = count; node-- > 1;) {
        weights->total[node] += weights->self[node];
        weights->total[profile->stacks.nodes.items[node].parent] += weights->total[node];
    }
    free(chosen);
    return is_valid;
}

static const struct profile_frame *frame_of_node(const struct profile *profile, size_t node)
{
    return &profile->frames.items[profile->stacks.nodes.items[node].label];
}

/* The function that `position` is in, which then moves to its caller; 0 once it has left them all.
 */
static uint32_t next_inlined(const struct profile *profile, uint32_t *position)
{
    const struct profile_position *inner = &profile->positions.items[*position];
    *position = inner->caller;
    return inner->caller ? inner->function : 0;
}

/* Adds a node to the tallies of its code's name and of those that are inlined there. */
static void tally_names(struct tally *tallies, const struct profile *profile,
                        const struct weights *weights, size_t node)
{
    const struct profile_frame *frame = frame_of_node(profile, node);
    const struct profile_code *code = &profile->codes.items[frame->code];
    uint32_t position = always_shows_inlined(code) ? frame->position : 0;
    for (uint32_t name = code->name; name; name = next_inlined(profile, &position)) {
        tallies[name].self += weights->self[node];
        tallies[name].total += weights->total[node];
    }
}

static bool frame_is_in(const struct profile *profile, const struct profile_frame *frame,
                        uint32_t wanted)
{
    uint32_t position = frame->position;
    uint32_t name = profile->codes.items[frame->code].name;
    while (name && name != wanted)
        name = next_inlined(profile, &position);
    return name != 0;
}

/* The codes that were sampled in the method `name`, or with 0 all sampled names; heaviest first.
 * The caller frees them. */
static struct tally *tally_codes(const struct profile *profile, const struct weights *weights,
                                 uint32_t name, size_t *count)
{
    size_t limit = name ? profile->codes.count : strings_count(&profile->strings);
    struct tally *tallies = allocate(limit, sizeof *tallies);
    for (size_t node = 1; node < profile->stacks.nodes.count; node++) {
        const struct profile_frame *frame = frame_of_node(profile, node);
        if (!name) {
            tally_names(tallies, profile, weights, node);
        } else if (frame_is_in(profile, frame, name)) {
            tallies[frame->code].self += weights->self[node];
            tallies[frame->code].total += weights->total[node];
        }
    }
    *count = 0;
    for (uint32_t i = 0; i < limit; i++) {
        tallies[i].number = i;
        if (tallies[i].total)
            tallies[(*count)++] = tallies[i];
    }
    qsort(tallies, *count, sizeof *tallies, compare_tallies);
    return tallies;
}

/* Returns the number of the name, or 0 after an error. A whole name is never ambiguous. */
static uint32_t choose_name(const struct profile *profile, const struct weights *weights,
                            const char *wanted, struct error *error)
{
    size_t count;
    struct tally *names = tally_codes(profile, weights, 0, &count);
    size_t matches = 0;
    for (size_t i = 0; i < count; i++) {
        const char *name = profile_string(profile, names[i].number);
        if (strcmp(name, wanted) == 0) {
            names[0] = names[i];
            matches = 1;
            break;
        }
        if (strstr(name, wanted))
            names[matches++] = names[i];
    }
    if (matches == 0)
        error_set(error, "no sampled method has '%s' in its name; 'jitagent report' lists them",
                  wanted);
    if (matches > 1)
        error_set(error, "%zu methods have '%s' in their name; give more of one:", matches, wanted);
    for (size_t i = 0; matches > 1 && i < SMALLER(matches, CANDIDATES_SHOWN); i++) {
        fprintf(stderr, "%8.2f%%  ", percent(names[i].self, weights->all));
        print_name(stderr, profile_string(profile, names[i].number), 0);
        fputc('\n', stderr);
    }
    uint32_t name = matches == 1 ? names[0].number : 0;
    free(names);
    return name;
}

static void write_heading(FILE *stream, const struct profile *profile, const struct tally *version,
                          const struct weights *weights)
{
    const struct profile_code *code = &profile->codes.items[version->number];
    print_name(stream, profile_string(profile, code->name), 0);
    fputs(" [", stream);
    print_name(stream,
               code->tier ? profile_string(profile, code->tier) : code_kind_name(code->kind), 0);
    fputs(code->module ? "] in " : "]", stream);
    print_name(stream, profile_string(profile, profile->modules.items[code->module].name), 0);
    fprintf(stream, "\n%llu %s (%.2f%% of all), %llu bytes at 0x%llx",
            (unsigned long long)version->self, weights->unit.name,
            percent(version->self, weights->all), (unsigned long long)code->size,
            (unsigned long long)code->address);
    if (code->load_time > profile->summary.start_time)
        fprintf(stream, ", loaded after %.3f s",
                (double)(code->load_time - profile->summary.start_time) / NANOSECONDS_PER_SECOND);
    fputs("\n\n", stream);
}

static void write_version(FILE *stream, const struct profile *profile,
                          const struct weights *weights, uint32_t code)
{
    struct hits hits = {.unit = weights->unit};
    for (size_t node = 1; node < profile->stacks.nodes.count; node++) {
        const struct profile_frame *frame = frame_of_node(profile, node);
        uint32_t parent = profile->stacks.nodes.items[node].parent;
        const struct profile_frame *caller = frame_of_node(profile, parent);
        if (frame->code == code && weights->self[node])
            vector_push(&hits.all, (struct hit){frame->offset, weights->self[node], 0});
        hits.total += frame->code == code ? weights->self[node] : 0;
        if (parent && caller->code == code && weights->total[node])
            vector_push(&hits.all, (struct hit){caller->offset, weights->total[node], frame->code});
    }
    vector_sort(&hits.all, compare_first_word);
    write_heading(stream, profile, &(struct tally){.self = hits.total, .number = code}, weights);
    write_disassembly(stream, profile, &profile->codes.items[code], &hits);
    vector_free(&hits.all);
}

bool annotate(const struct profile *profile, const struct report_options *options, const char *path,
              struct error *error)
{
    if (!instructions_arch(profile))
        return error_set(
            error,
            "cannot disassemble code for %.40s, an architecture that this jitagent does not know",
            profile_string(profile, profile->summary.architecture));
    struct weights weights;
    struct output_file output;
    uint32_t name = weigh(&weights, profile, options, error)
                        ? choose_name(profile, &weights, options->method, error)
                        : 0;
    bool written = name && output_open(&output, path, error);
    if (written) {
        size_t count;
        struct tally *codes = tally_codes(profile, &weights, name, &count);
        for (size_t i = 0; i < count && (!options->limit || i < options->limit); i++) {
            fputs(i ? "\n" : "", output.stream);
            if (profile->codes.items[codes[i].number].name != name) {
                print_name(output.stream, profile_string(profile, name), 0);
                fputs(" is inlined into\n", output.stream);
            }
            write_version(output.stream, profile, &weights, codes[i].number);
        }
        free(codes);
        written = output_finish(&output, error);
    }
    free(weights.self);
    free(weights.total);
    return written;
}
