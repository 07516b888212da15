#include "tools/report/formats.h"

#include "tools/base/dates.h"
#include "tools/formats/origins.h"
#include "tools/formats/requests.h"
#include "tools/formats/stack_end.h"
#include "tools/report/terminal/names.h"
#include "tools/report/terminal/starvation.h"

struct tally {
    uint64_t samples;
    uint64_t repeats;
    uint64_t by_end[STACK_END_COUNT + 1];
    uint64_t by_kind[CODE_KIND_COUNT];
    uint64_t named_samples; /* by the instruction that was running */
    uint64_t by_origin[ORIGIN_COUNT];
    uint64_t frames, named_frames;
    uint64_t managed_frames, named_managed_frames;
    uint64_t *unnamed_by_module; /* samples */
};

static struct tally count_samples(const struct view *view)
{
    const struct profile *profile = view->profile;
    struct tally tally = {.unnamed_by_module = allocate(profile->modules.count, sizeof(uint64_t))};
    uint64_t *passing = allocate(profile->stacks.nodes.count, sizeof *passing);
    vector_each (sample, &profile->samples) {
        if (!view_has_sample(view, sample))
            continue;
        tally.by_kind[sample->kind < CODE_KIND_COUNT ? sample->kind : CODE_UNKNOWN] +=
            profile_weight(profile, sample);
        tally.by_origin[sample->origin] += profile_weight(profile, sample);
        if (sample->kind == CODE_UNSAMPLED)
            continue;
        bool is_sum = profile->events.items[sample->event].flags & EVENT_IS_SUMMED;
        uint64_t count = is_sum ? 1U + sample->repeats : 1;
        tally.samples += count;
        tally.repeats += 1U + sample->repeats - count;
        tally.by_end[SMALLER(sample->end, STACK_END_COUNT)] += count;
        passing[sample->stack] += count;
        uint32_t leaf = profile->stacks.nodes.items[sample->stack].label;
        const struct profile_code *code = &profile->codes.items[profile->frames.items[leaf].code];
        if (code->flags & CODE_IS_UNNAMED)
            tally.unnamed_by_module[code->module] += count;
        else
            tally.named_samples += count;
    }
    for (size_t number = profile->stacks.nodes.count; number-- > 1;) {
        const struct tree_node *node = &profile->stacks.nodes.items[number];
        const struct profile_code *code =
            &profile->codes.items[profile->frames.items[node->label].code];
        uint64_t count = code->flags & CODE_IS_MARK ? 0 : passing[number];
        uint64_t named = code->flags & CODE_IS_UNNAMED ? 0 : count;
        passing[node->parent] += passing[number];
        tally.frames += count;
        tally.named_frames += named;
        tally.managed_frames += code->flags & CODE_IS_MANAGED ? count : 0;
        tally.named_managed_frames += code->flags & CODE_IS_MANAGED ? named : 0;
    }
    free(passing);
    return tally;
}

/* Returns the index of the largest count from `first` on and clears it; `count` if all are 0. */
static size_t take_largest(uint64_t *counts, size_t first, size_t count, uint64_t *largest)
{
    size_t best = count;
    *largest = 0;
    for (size_t i = first; i < count; i++) {
        if (counts[i] > *largest) {
            best = i;
            *largest = counts[i];
        }
    }
    if (best < count)
        counts[best] = 0;
    return best;
}

/* Rounds down, so that 100.0% means all. */
static double share(uint64_t part, uint64_t whole)
{
    uint64_t thousandths = whole ? part * 1000 / whole : 0;
    return (double)thousandths / 10;
}

static void write_samples(FILE *stream, const struct view *view, const struct tally *tally)
{
    const struct profile *profile = view->profile;
    const struct profile_summary *summary = &profile->summary;
    const struct profile_event *event = &profile->events.items[view->event];
    fprintf(stream, "Samples:  %llu", (unsigned long long)tally->samples);
    if (event->name) {
        fputs(" of ", stream);
        print_name(stream, profile_string(profile, event->name), 0);
    }
    if (event->view != VIEW_CPU || event->periods_vary)
        fprintf(stream, " for %llu %s", (unsigned long long)view->total,
                profile_weight_unit(profile, event).name);
    else if (event->frequency && percent(tally->repeats, tally->samples) >= 1)
        fprintf(stream, " at %.0f Hz (weighed as %llu at %u Hz)",
                (double)event->frequency * (double)tally->samples /
                    (double)(tally->samples + tally->repeats),
                (unsigned long long)tally->samples + tally->repeats, event->frequency);
    else if (event->frequency)
        fprintf(stream, " at %u Hz", event->frequency);
    bool is_from_kernel = event->view == VIEW_CPU || event->view == VIEW_OFF_CPU;
    uint64_t lost = event->lost + (is_from_kernel ? summary->lost_samples : 0);
    fprintf(stream, " in %.2f s, %llu lost",
            (double)profile_duration(profile) / NANOSECONDS_PER_SECOND, (unsigned long long)lost);
    if (is_from_kernel && percent(lost, lost + profile->samples.count) >= 1)
        fprintf(stream, " (lower %s--stack-size, or raise %s--buffer-size and 'ulimit -l')",
                event->frequency ? "-F or " : "",
                !event->frequency && event->view == VIEW_CPU ? "--period, or " : "");
    fputc('\n', stream);
}

/* A profile may hold several modules of one name, which a list of names cannot tell apart. */
static void add_up_namesakes(const struct profile *profile, uint64_t *by_module)
{
    struct word_map firsts = {0};
    for (size_t module = 1; module < profile->modules.count; module++) {
        uint32_t name = profile->modules.items[module].name;
        size_t first = word_map_get(&firsts, name);
        if (first) {
            by_module[first] += by_module[module];
            by_module[module] = 0;
        } else {
            word_map_put(&firsts, name, module);
        }
    }
    word_map_free(&firsts);
}

/* Under every stack of a runtime lie the stripped frames of its host, which take no time. So the
 * share of all frames is given only for native programs. */
static void write_naming(FILE *stream, const struct profile *profile, struct tally *tally)
{
    enum {
        MODULES_SHOWN = 3
    };
    fprintf(stream, "Named:    %.1f%% of samples", share(tally->named_samples, tally->samples));
    if (tally->managed_frames)
        fprintf(stream, ", %.1f%% of managed frames",
                share(tally->named_managed_frames, tally->managed_frames));
    else
        fprintf(stream, ", %.1f%% of frames", share(tally->named_frames, tally->frames));
    add_up_namesakes(profile, tally->unnamed_by_module);
    for (int shown = 0; shown < MODULES_SHOWN; shown++) {
        uint64_t count;
        size_t module = take_largest(tally->unnamed_by_module, 1, profile->modules.count, &count);
        if (percent(count, tally->samples) < 1)
            break;
        fputs(shown ? ", " : "; no symbols in ", stream);
        print_name(stream, profile_string(profile, profile->modules.items[module].name), 0);
    }
    fputc('\n', stream);
}

static void write_stack_ends(FILE *stream, struct tally *tally)
{
    uint64_t unstated = tally->by_end[STACK_NOT_STATED];
    fprintf(stream, "Stacks:   %s%.1f%% whole\n", unstated ? "up to " : "",
            share(tally->by_end[STACK_WHOLE] + unstated, tally->samples));
    uint64_t count;
    for (size_t end;
         (end = take_largest(tally->by_end, 1, COUNT_OF(tally->by_end), &count)), count;)
        fprintf(stream, "          %llu %s: %s\n", (unsigned long long)count,
                stack_end_name((unsigned)end), stack_end_explanation((unsigned)end));
}

/* The largest first, in as many lines as the terminal needs. It uses up the weights. */
static void write_shares(FILE *stream, const struct view *view, const char *title,
                         uint64_t *weights, size_t count, const char *(*name_of)(unsigned))
{
    const int indent = 10;
    size_t used = (size_t)indent;
    fprintf(stream, "%-*s", indent, title);
    uint64_t weight;
    for (size_t which; (which = take_largest(weights, 0, count, &weight)), weight;) {
        char item[64];
        size_t length = (size_t)snprintf(item, sizeof item, "%s %.1f%%", name_of((unsigned)which),
                                         percent(weight, view->total));
        bool is_first = used == (size_t)indent;
        bool wraps = view->options->width && used + length + 3 > view->options->width;
        if (!is_first)
            fprintf(stream, wraps ? ",\n%*s" : ",%*s", wraps ? indent : 1, "");
        fputs(item, stream);
        used = (is_first || wraps ? (size_t)indent : used + 2) + length;
    }
    fputc('\n', stream);
}

static void write_dates(FILE *stream, const struct profile *profile)
{
    const struct profile_summary *summary = &profile->summary;
    uint64_t end = summary->wall_start_time + summary->end_time - summary->start_time;
    if (summary->wall_start_time && profile->part_count > 1)
        fprintf(stream, "When:     %s to %s, in %zu recordings\n",
                spell_date(summary->wall_start_time).text, spell_date(end).text,
                profile->part_count);
    else if (summary->wall_start_time)
        fprintf(stream, "When:     %s\n", spell_date(summary->wall_start_time).text);
}

void write_overview(FILE *stream, const struct view *view)
{
    const struct profile *profile = view->profile;
    struct tally tally = count_samples(view);
    if (profile->summary.command) {
        fputs("Command:  ", stream);
        print_name(stream, profile_string(profile, profile->summary.command),
                   room_after(view->options->width, 10));
        fputc('\n', stream);
    }
    write_dates(stream, profile);
    if (profile->is_part)
        fprintf(stream, "Range:    from %.2f s to %.2f s\n", (double)profile->skipped_time / 1e9,
                (double)(profile->skipped_time + profile->summary.end_time -
                         profile->summary.start_time) /
                    1e9);
    write_samples(stream, view, &tally);
    if (tally.samples) {
        if (!view->options->mine && !view->options->grouping) /* those leave only names */
            write_naming(stream, profile, &tally);
        write_stack_ends(stream, &tally);
        if (view_kind(view) == VIEW_CPU) {
            write_shares(stream, view, "Time in:", tally.by_kind, CODE_KIND_COUNT, code_kind_name);
            write_shares(stream, view, "Spent by:", tally.by_origin, ORIGIN_COUNT, origin_name);
        }
    } else if (profile->is_part) {
        fputs("Nothing was sampled in this range of time.\n", stream);
    } else if (view_kind(view) != VIEW_CPU) {
        fputs("Nothing of this kind was recorded.\n", stream);
    } else if (view->options->where && profile_has_logical_stacks(profile)) {
        fputs("No sample of this kind matches --where. --view await shows what was awaited.\n",
              stream);
    } else if (tally.by_kind[CODE_UNSAMPLED]) {
        fputs("Nothing was sampled, although the program used CPU time.\n", stream);
    } else if (profile->events.items[view->event].name &&
               !profile->events.items[view->event].frequency) {
        fputs("Nothing was sampled: the event came less often than its period, if at all. Record "
              "for longer, or lower --period.\n",
              stream);
    } else {
        fputs("Nothing was sampled. If the program was brief or mostly idle, record for longer, or "
              "raise -F.\n",
              stream);
    }
    write_starvation(stream, profile, view->options->width);
    free(tally.unnamed_by_module);
}
