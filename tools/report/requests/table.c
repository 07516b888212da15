#include "tools/report/requests/table.h"

#include "tools/base/files.h"
#include "tools/base/json.h"
#include "tools/formats/labels.h"
#include "tools/formats/requests.h"
#include "tools/report/requests/endpoints.h"
#include "tools/report/terminal/names.h"
#include "tools/report/terminal/starvation.h"

static void write_time(FILE *stream, uint64_t nanoseconds)
{
    double milliseconds = (double)nanoseconds / 1e6;
    fprintf(stream, " %8.*f", milliseconds < 1 ? 3 : milliseconds < 1000 ? 2 : 0, milliseconds);
}

static void write_part_headings(FILE *stream)
{
    for (size_t part = 0; part < PART_COUNT; part++)
        fprintf(stream, " %8s", request_part_headings[part]);
    fprintf(stream, " %8s  Endpoint\n", "Other");
}

static void write_parts(FILE *stream, uint64_t whole, const uint64_t *parts, const char *endpoint)
{
    write_time(stream, whole);
    for (size_t part = 0; part < PART_COUNT; part++)
        write_time(stream, parts[part]);
    write_time(stream, time_in_no_part(whole, parts));
    fputs("  ", stream);
    print_name(stream, endpoint, 0);
}

static void write_slowest(FILE *stream, const struct profile *profile, size_t count)
{
    struct request_list slowest;
    slowest_requests(profile, count, &slowest);
    fprintf(stream, "\nThe slowest; 'jitagent report --where request=ID' shows one:\n%8s %6s %8s",
            "ID", "Status", "Time");
    write_part_headings(stream);
    vector_each (each, &slowest.list) {
        const struct profile_request *request = *each;
        const char *trace = labels_value(profile, request->labels, LABEL_TRACE);
        fprintf(stream, "%8lu %6u",
                strtoul(labels_shown_value(profile, request->labels, LABEL_REQUEST), NULL, 10),
                request->status);
        write_parts(stream, request->duration, request->parts,
                    labels_shown_value(profile, request->labels, LABEL_ENDPOINT));
        if (trace) {
            fputs("  " LABEL_TRACE "=", stream);
            print_name(stream, trace, 0);
        }
        fputc('\n', stream);
    }
    vector_free(&slowest.list);
}

static void write_table(FILE *stream, const struct profile *profile,
                        const struct endpoint_rows *rows, size_t slowest)
{
    uint64_t count = count_requests(profile);
    bool is_estimate = count != profile->requests.count;
    fprintf(stream, "Requests: %s%llu ended in %.2f s", is_estimate ? "about " : "",
            (unsigned long long)count,
            (double)(profile->summary.end_time - profile->summary.start_time) / 1e9);
    if (is_estimate)
        fprintf(stream, "; all figures are estimates from the %zu that were seen whole",
                profile->requests.count);
    fputc('\n', stream);
    write_starvation(stream, profile, terminal_width(stream));
    if (!rows->list.count)
        return;
    fprintf(stream,
            "\nTimes in ms; the mean is split into the columns after it.\n"
            "%8s %6s %8s %8s %8s",
            "Count", "Errors", "p50", "p99", "Mean");
    write_part_headings(stream);
    vector_each (row, &rows->list) {
        fprintf(stream, "%8llu %6llu", (unsigned long long)row->count,
                (unsigned long long)row->errors);
        write_time(stream, row->p50);
        write_time(stream, row->p99);
        write_parts(stream, row->mean, row->parts, row->endpoint);
        fputc('\n', stream);
    }
    if (slowest)
        write_slowest(stream, profile, slowest);
}

static void json_time(struct json *json, const char *name, uint64_t nanoseconds)
{
    char key[32];
    snprintf(key, sizeof key, "%s_us", name);
    json_number(json, key, "%.1f", (double)nanoseconds / 1e3);
}

static void json_parts(struct json *json, uint64_t whole, const uint64_t *parts)
{
    for (size_t part = 0; part < PART_COUNT; part++)
        json_time(json, request_part_names[part], parts[part]);
    json_time(json, "other", time_in_no_part(whole, parts));
}

static void json_request(struct json *json, const struct profile *profile,
                         const struct profile_request *request)
{
    static const char *const keys[] = {LABEL_REQUEST, LABEL_TRACE, LABEL_SPAN};
    json_object(json, NULL);
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const char *value = labels_value(profile, request->labels, keys[i]);
        if (value)
            json_string(json, keys[i], value);
    }
    json_unsigned(json, "status", request->status);
    json_time(json, "duration", request->duration);
    json_parts(json, request->duration, request->parts);
    json_end(json);
}

static void write_json(FILE *stream, const struct profile *profile,
                       const struct endpoint_rows *rows, size_t slowest)
{
    struct request_list all;
    slowest_requests(profile, SIZE_MAX, &all);
    vector_each (row, &rows->list) {
        struct json json = {stream, .is_spaced = true};
        json_object(&json, NULL);
        json_string(&json, LABEL_ENDPOINT, row->endpoint);
        json_unsigned(&json, "count", row->count);
        json_unsigned(&json, "seen", row->seen);
        json_unsigned(&json, "errors", row->errors);
        json_time(&json, "p50", row->p50);
        json_time(&json, "p99", row->p99);
        json_time(&json, "mean", row->mean);
        json_parts(&json, row->mean, row->parts);
        json_array(&json, "slowest");
        for (size_t i = 0, left = SMALLER(slowest, row->count); left && i < all.list.count; i++) {
            const struct profile_request *request = all.list.items[i];
            if (strcmp(labels_shown_value(profile, request->labels, LABEL_ENDPOINT),
                       row->endpoint) == 0) {
                json_request(&json, profile, request);
                left--;
            }
        }
        json_end(&json);
        json_end(&json);
    }
    vector_free(&all.list);
}

bool report_requests(const struct profile *profile, const struct requests_options *options,
                     struct error *error)
{
    struct output_file output;
    if (!profile_has_logical_stacks(profile))
        return error_set(error, "the profile has no requests; record a service on .NET 8 or later "
                                "with --requests");
    if (!output_open(&output, options->output, error))
        return false;
    struct endpoint_rows rows;
    endpoint_rows(profile, &rows);
    (options->is_json ? write_json : write_table)(output.stream, profile, &rows, options->slowest);
    vector_free(&rows.list);
    return output_finish(&output, error);
}
