#include "tools/formats/pprof/columns.h"

#include "common/text.h"

#include <strings.h>

static const struct unit {
    const char *names;
    enum period_unit measures;
    uint64_t factor;
} units[] = {
    {"nanoseconds nanosecond ns", PERIOD_NANOSECONDS, 1},
    {"microseconds microsecond us", PERIOD_NANOSECONDS, 1000},
    {"milliseconds millisecond ms", PERIOD_NANOSECONDS, NANOSECONDS_PER_MILLISECOND},
    {"seconds second s", PERIOD_NANOSECONDS, NANOSECONDS_PER_SECOND},
    {"bytes byte b", PERIOD_BYTES, 1},
    {"kilobytes kilobyte kb", PERIOD_BYTES, 1 << 10},
    {"megabytes megabyte mb", PERIOD_BYTES, 1 << 20},
    {"", PERIOD_EVENTS, 1},
};

/* Besides the names in views.c: those of Pyroscope's agents for the JVM, .NET and Node. */
static const char *const other_names[VIEW_COUNT] = {
    [VIEW_CPU] = "cpu_time cpu-time cpu-clock task-clock itimer",
    [VIEW_OFF_CPU] = "offcpu off-cpu",
    [VIEW_ALLOC] = "alloc_size alloc-size alloc_in_new_tlab_bytes alloc_outside_tlab_bytes",
    [VIEW_EXCEPTIONS] = "exception",
    [VIEW_LOCKS] = "lock_time lock-time",
    [VIEW_HEAP] = "space inuse-space",
};

static const char counters[] = "samples sample waits awaits contentions lock_count alloc_samples";

static bool is_among(const char *word, const char *words)
{
    for (const char *at = words; at && *at; at += strspn(at, " ")) {
        size_t length = strcspn(at, " ");
        if (length == strlen(word) && strncasecmp(at, word, length) == 0)
            return true;
        at += length;
    }
    return false;
}

static struct pprof_column read_type(struct pprof_message *message, struct cursor part)
{
    struct pprof_numbers numbers = pprof_numbers(message, part);
    const char *name = pprof_string(message, numbers.of[VALUE_UNIT]);
    const struct unit *unit = units;
    while (*unit->names && !is_among(name, unit->names))
        unit++;
    return (struct pprof_column){pprof_string(message, numbers.of[VALUE_TYPE]), name,
                                 .measures = unit->measures, .factor = unit->factor,
                                 .least = UINT64_MAX};
}

/* VIEW_COUNT if none fits. */
static unsigned view_of(const struct pprof_column *column)
{
    unsigned view = 0;
    for (; view < VIEW_COUNT; view++) {
        unsigned measures = view == VIEW_CPU ? PERIOD_NANOSECONDS : profile_views[view].period;
        if (column->measures == measures &&
            (is_among(column->type, other_names[view]) ||
             is_among(column->type, profile_views[view].pprof_amount)))
            break;
    }
    return view;
}

static void survey_values(struct pprof_message *message, struct pprof_column *columns, size_t count)
{
    const uint64_t largest_sum = UINT64_C(1) << 62;
    struct pprof_list values = {0};
    struct cursor rest = message->whole;
    for (struct cursor sample;
         !message->fault && pprof_next_part(&rest, PROFILE_SAMPLE, &sample);) {
        pprof_read_list(message, sample, SAMPLE_VALUES, &values);
        if (values.numbers.count != count)
            pprof_fault(message, "a sample does not have one value for each sample type");
        for (size_t i = 0; !message->fault && i < count; i++) {
            uint64_t value = values.numbers.items[i];
            if (value > INT64_MAX)
                pprof_fault(message, "it has negative values, as a difference of two profiles has; "
                                     "give both to 'jitagent diff'");
            else if (value > (largest_sum - columns[i].sum) / columns[i].factor)
                pprof_fault(message, "its values add up to more than 2^62");
            value *= columns[i].factor;
            columns[i].sum += value;
            columns[i].value_count += value > 0;
            columns[i].least = value ? SMALLER(columns[i].least, value) : columns[i].least;
        }
    }
    vector_free(&values.numbers);
}

/* A store sums samples up and keeps no count. No value is less than one sample, and the period that
 * a file states is not always the real one. Waits differ in length a millionfold, so the least
 * tells nothing of their number. All that is sure is one for each value; more would hide noise. */
static void choose_grain(struct profile *profile, struct pprof_column *column,
                         const struct pprof_column *period_type, uint64_t period)
{
    const uint64_t most_samples = UINT64_C(1) << 30;
    bool is_stated = period_type->measures == column->measures && period > 1 &&
                     (column->measures == PERIOD_BYTES ||
                      (column->least % period == 0 && column->sum % period == 0));
    unsigned view = view_of(column);
    bool is_wait = column->measures == PERIOD_NANOSECONDS && view != VIEW_CPU && view < VIEW_COUNT;
    uint64_t guess = is_wait ? column->sum / LARGER(column->value_count, 1) : column->least;
    column->grain = LARGER(is_stated ? period : guess, column->sum / most_samples);
    if (is_stated || !column->sum || column->event != 1 || column->measures == PERIOD_EVENTS)
        return;
    char *note = format_string("the pprof file does not count its samples, so its %s value of "
                               "%.100s is taken for one",
                               is_wait ? "mean" : "least", column->type);
    vector_push(&profile->notes, profile_intern(profile, note));
    free(note);
}

static void add_event(struct profile *profile, struct pprof_column *column)
{
    unsigned view = view_of(column);
    bool is_plain = view < VIEW_COUNT || column->measures == PERIOD_UNKNOWN ||
                    strcmp(column->unit, "count") == 0;
    const char *unit = column->measures == PERIOD_NANOSECONDS ? "nanoseconds"
                       : column->measures == PERIOD_BYTES     ? "bytes"
                                                              : column->unit;
    char *name = view == VIEW_CPU ? copy_string("cpu-clock")
                 : is_plain       ? copy_string(column->type)
                                  : format_string("%s:%s", column->type, unit);
    column->event = (uint16_t)profile->events.count;
    vector_push(&profile->events,
                (struct profile_event){.name = profile_intern(profile, name),
                                       .view = view < VIEW_COUNT ? view : VIEW_CPU,
                                       .flags = EVENT_IS_SUMMED});
    free(name);
}

/* By convention a count of samples stands before what they are worth. Without that, the period
 * tells, if it is one of CPU time. */
static void pair_counters(struct pprof_column *columns, size_t count,
                          const struct pprof_column *period_type, uint64_t period)
{
    for (struct pprof_column *column = columns; column < columns + count; column++) {
        if (column->measures != PERIOD_EVENTS || !is_among(column->type, counters) ||
            column->counter)
            continue;
        column->measures = PERIOD_UNKNOWN;
        column->counter = column;
        if (column + 1 < columns + count) {
            column[1].counter = column;
        } else if (view_of(period_type) == VIEW_CPU && period > 1 && count == 1) {
            column->type = period_type->type;
            column->measures = PERIOD_NANOSECONDS;
            column->factor = period;
        }
    }
}

static size_t preferred_column(const struct pprof_column *columns, size_t count, const char *type)
{
    size_t preferred = count - 1;
    for (size_t i = count; i-- > 0;) {
        if (*type ? strcmp(columns[i].type, type) == 0 : view_of(&columns[i]) == VIEW_CPU)
            preferred = i;
    }
    return preferred +
           (preferred + 1 < count && columns[preferred + 1].counter == &columns[preferred]);
}

void pprof_add_events(struct profile *profile, struct pprof_message *message,
                      struct pprof_column *columns)
{
    size_t count = message->types.list.count;
    if (count > MOST_PPROF_COLUMNS)
        pprof_fault(message, "it has more than 64 sample types");
    if (message->fault)
        return;
    struct pprof_numbers numbers = pprof_numbers(message, message->whole);
    struct pprof_column period_type = read_type(message, message->period_type);
    uint64_t period = numbers.of[PROFILE_PERIOD] * period_type.factor;
    for (size_t i = 0; i < count; i++)
        columns[i] = read_type(message, message->types.list.items[i]);
    pair_counters(columns, count, &period_type, period);
    survey_values(message, columns, count);
    size_t first =
        preferred_column(columns, count, pprof_string(message, numbers.of[PROFILE_DEFAULT_TYPE]));
    for (size_t turn = 0; turn < count; turn++) {
        size_t i = (first + turn) % count;
        if (i + 1 < count && columns[i + 1].counter == &columns[i])
            continue;
        add_event(profile, &columns[i]);
        if (!columns[i].counter)
            choose_grain(profile, &columns[i], &period_type, period);
    }
}
