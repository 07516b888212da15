#include "tools/counters/stat_output.h"

#include "tools/base/json.h"

#include <inttypes.h>

struct estimate {
    bool is_known; /* not if the event never had its turn */
    uint64_t count;
    double running; /* the share of the time in which it was really counted */
};

struct line {
    const struct stat_row *row;
    bool is_total;
    bool is_time;
    double time;
    double seconds;
    struct estimate estimate;
    double rate;
    double per_thousand_instructions; /* negative if there is none */
};

static struct estimate estimate_of(const struct stat_row *row, bool is_total)
{
    struct reading before = is_total ? (struct reading){0} : row->before;
    uint64_t count = row->now.count - before.count;
    uint64_t enabled = row->now.time_enabled - before.time_enabled;
    uint64_t running = row->now.time_running - before.time_running;
    if (running >= enabled)
        return (struct estimate){true, count, 1};
    if (running == 0)
        return (struct estimate){0};
    double share = (double)running / (double)enabled;
    return (struct estimate){true, (uint64_t)((double)count / share + 0.5), share};
}

static void print_json(FILE *stream, const struct line *line)
{
    struct json json = {.stream = stream, .is_spaced = true};
    json_object(&json, NULL);
    if (line->is_total)
        json_boolean(&json, "total", true);
    else
        json_number(&json, "time", "%.6f", line->time);
    json_string(&json, "event", line->row->name);
    if (line->estimate.is_known) {
        json_unsigned(&json, "count", line->estimate.count);
        json_number(&json, "rate", "%.3f", line->rate);
    } else {
        json_null(&json, "count");
        json_null(&json, "rate");
    }
    json_number(&json, "seconds", "%.6f", line->seconds);
    json_string(&json, "scope", line->row->scope);
    json_number(&json, "running", "%.4f", line->estimate.running);
    if (line->is_time)
        json_string(&json, "unit", "ns");
    if (line->per_thousand_instructions >= 0)
        json_number(&json, "per_thousand_instructions", "%.6g", line->per_thousand_instructions);
    json_end(&json);
}

static int name_width(const struct stat_rows *rows)
{
    size_t width = strlen("event");
    vector_each (row, &rows->all)
        width = row->is_hidden ? width : LARGER(width, strlen(row->name));
    return (int)width;
}

static void print_heading(const struct stat_output *output)
{
    fprintf(output->stream, "%9s  %-*s  %-6s %16s %16s%s\n", "seconds", name_width(output->rows),
            "event", "scope", "count", "per second",
            output->rows->has_ratios ? "  per 1000 instructions" : "");
}

static void print_text(const struct stat_output *output, const struct line *line)
{
    FILE *stream = output->stream;
    if (line->is_total)
        fprintf(stream, "%9s", "total");
    else
        fprintf(stream, "%9.3f", line->time);
    fprintf(stream, "  %-*s  %-6s ", name_width(output->rows), line->row->name, line->row->scope);
    if (line->estimate.is_known)
        fprintf(stream, "%16" PRIu64 " %16.1f", line->estimate.count, line->rate);
    else
        fprintf(stream, "%16s", "not counted");
    if (line->per_thousand_instructions >= 0)
        fprintf(stream, "  %21.3f", line->per_thousand_instructions);
    if (line->is_time && line->estimate.is_known)
        fprintf(stream, "  (ns; %.2f CPUs)", line->rate / NANOSECONDS_PER_SECOND);
    if (line->estimate.is_known && line->estimate.running < 1)
        fprintf(stream, "  (scaled from %.1f%% of the time)", 100 * line->estimate.running);
    fputc('\n', stream);
}

static void print_rows(const struct stat_output *output, uint64_t time, bool is_total)
{
    const struct stat_rows *rows = output->rows;
    if (!output->as_json && !output->printed_until)
        print_heading(output);
    else if (!output->as_json && is_total)
        fputc('\n', output->stream);
    uint64_t length = time - (is_total ? 0 : output->printed_until);
    for (size_t i = 0; i < rows->all.count; i++) {
        struct line line = {
            .row = &rows->all.items[i],
            .is_total = is_total,
            .is_time = rows->counters.all.items[i].event->counts_nanoseconds,
            .time = (double)time / NANOSECONDS_PER_SECOND,
            .seconds = (double)LARGER(length, 1) / NANOSECONDS_PER_SECOND,
            .estimate = estimate_of(&rows->all.items[i], is_total),
            .per_thousand_instructions = -1,
        };
        line.rate = (double)line.estimate.count / line.seconds;
        const struct stat_row *divisor = stat_rows_instructions(rows, i);
        uint64_t instructions = divisor ? estimate_of(divisor, is_total).count : 0;
        if (instructions && line.estimate.is_known)
            line.per_thousand_instructions =
                1000 * (double)line.estimate.count / (double)instructions;
        if (line.row->is_hidden)
            continue;
        if (output->as_json)
            print_json(output->stream, &line);
        else
            print_text(output, &line);
    }
}

void stat_print_interval(struct stat_output *output, uint64_t time)
{
    print_rows(output, time, false);
    vector_each (row, &output->rows->all)
        row->before = row->now;
    output->printed_until = time;
}

void stat_print_totals(const struct stat_output *output, uint64_t time)
{
    print_rows(output, time, true);
    if (!output->as_json)
        fprintf(output->stream, "%9s  %.3f s\n", "in", (double)time / NANOSECONDS_PER_SECOND);
}
