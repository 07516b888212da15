/* The texts that `hist` and `stat` take: a filter, a list of buckets and the name of an event. */
#include "tests/fuzz/fuzz.h"

#include "tools/counters/bpf_filter.h"
#include "tools/counters/buckets.h"
#include "tools/perf_events/event.h"

static struct field known[] = {
    {"ret", "long", 16, 8, .is_number = true, .is_signed = true},
    {"fd", "int", 24, 8, .is_number = true, .signed_argument_size = 4},
    {"flag", "u8", 32, 1, .is_number = true},
    {"rwbs", "char[8]", 33, 8, .is_number = false},
};

static void fuzz_filter(const char *text)
{
    const struct fields fields = {{known, COUNT_OF(known), COUNT_OF(known)}};
    struct code code;
    code_begin(&code);
    bool is_compiled = filter_compile(&code, &fields, text, code_new_label(&code));
    char *mistake = filter_mistake(&fields, text);
    if (is_compiled && mistake)
        abort();
    free(mistake);
    code_free(&code);
}

static void fuzz_buckets(const char *text)
{
    static const uint64_t counts[MOST_POINTS + 1] = {1, UINT64_MAX / 2};
    struct buckets buckets = {0};
    char *problem = buckets_parse(&buckets, text, INT64_MAX);
    for (size_t i = 0; !problem && i < 3 * buckets_count(&buckets); i++)
        free(bucket_condition(&buckets, i / 3, &known[i % 3]));
    if (!problem) {
        buckets_print(nowhere(), &buckets, counts, "field");
        buckets_print_json(&(struct json){.stream = nowhere()}, &buckets, counts);
    }
    free(problem);
    vector_free(&buckets.points);
}

static void fuzz(struct cursor input)
{
    char *text = format_string("%.*s", (int)input.size, (const char *)input.data);
    fuzz_filter(text);
    fuzz_buckets(text);
    struct event_list events = {0};
    if (!strpbrk(text, "*?[")) /* a pattern reads thousands of files */
        events_try(&events, text);
    events_free(&events);
    free(text);
}
