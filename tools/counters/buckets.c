#include "tools/counters/buckets.h"

#include "common/text.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>

#define TWO_TO(power) ((wide_integer)1 << (power))

enum {
    LONGEST_BAR = 40,
    LONGEST_RANGE = 64,
};

bool parse_integer(const char *text, int64_t *value)
{
    const char *digits = text + (*text == '-' || *text == '+');
    char *end;
    errno = 0;
    *value = strtoll(text, &end, digits[0] == '0' && (digits[1] | 0x20) == 'x' ? 16 : 10);
    return isdigit((unsigned char)*digits) && !*end && !errno;
}

char *buckets_parse(struct buckets *buckets, const char *list, int64_t most)
{
    char *words = copy_string(list);
    char *problem = NULL;
    bool has_any = false;
    int64_t previous = 0;
    for (char *rest = words, *word; !problem && (word = strsep(&rest, " ,\t\r\n"));) {
        int64_t point;
        if (!*word)
            continue;
        if (!parse_integer(word, &point) || point == INT64_MIN)
            problem = format_string("'%s' is not a whole number of at most 63 bits", word);
        else if (has_any && point <= previous)
            problem =
                format_string("the buckets must rise, but %s follows %" PRId64, word, previous);
        else if (point <= most && buckets->points.count == MOST_POINTS)
            problem = format_string("there can be at most %d points", MOST_POINTS);
        else if (point <= most)
            vector_push(&buckets->points, point);
        has_any = true;
        previous = point;
    }
    free(words);
    if (!problem && !buckets->points.count)
        problem = copy_string(has_any ? "all points are above the maximum of -m"
                                      : "there are no points; write them as in \"10 50 100\"");
    return problem;
}

void buckets_of_powers(struct buckets *buckets, int64_t power, int64_t most)
{
    vector_push(&buckets->points, 0);
    for (wide_integer point = 1; point <= most; point *= power)
        vector_push(&buckets->points, (int64_t)point);
}

struct interval {
    wide_integer low;
    wide_integer high; /* inclusive */
};

static struct interval interval_of(const struct buckets *buckets, size_t bucket)
{
    const int64_t *points = buckets->points.items;
    return (struct interval){
        bucket ? points[bucket - 1] : -TWO_TO(64),
        bucket < buckets->points.count ? (wide_integer)points[bucket] - 1 : TWO_TO(64),
    };
}

static void add_comparison(struct text *text, const char *name, const char *relation,
                           wide_integer value)
{
    text_add(text, name);
    text_add(text, relation);
    text_add(text, value < 0 ? "-" : "");
    text_add_number(text, (uint64_t)(value < 0 ? -value : value), 10);
}

/* The kernel cuts a constant down to the field's size, so none may lie outside `possible`. It sees
 * these values with `shift` added. */
static void add_alternative(struct text *text, const char *name, struct interval wanted,
                            struct interval possible, wide_integer shift)
{
    wide_integer low = LARGER(wanted.low, possible.low);
    wide_integer high = SMALLER(wanted.high, possible.high);
    if (low > high)
        return;
    text_add(text, text->length ? " || (" : "(");
    add_comparison(text, name, " >= ", low + shift);
    text_add(text, " && ");
    add_comparison(text, name, " <= ", high + shift);
    text_add(text, ")");
}

char *bucket_condition(const struct buckets *buckets, size_t bucket, const struct field *field)
{
    size_t capacity = 8 * strlen(field->name) + 512;
    struct text text = text_over(allocate_raw(capacity), capacity);
    struct interval wanted = interval_of(buckets, bucket);
    const char *name = field->name;
    if (field->signed_argument_size)
        add_alternative(&text, name, wanted, (struct interval){-TWO_TO(63), -1}, TWO_TO(64));
    if (field->signed_argument_size == 4) {
        /* Callers extend a negative int with ones or with zeros, as they please. */
        add_alternative(&text, name, wanted, (struct interval){-TWO_TO(31), -1}, TWO_TO(32));
        add_alternative(&text, name, wanted, (struct interval){0, TWO_TO(31) - 1}, 0);
        add_alternative(&text, name, wanted, (struct interval){TWO_TO(32), TWO_TO(63) - 1}, 0);
    } else {
        wide_integer end =
            TWO_TO(8 * field->size - (field->is_signed || field->signed_argument_size));
        add_alternative(&text, name, wanted,
                        (struct interval){field->is_signed ? -end : 0, end - 1}, 0);
    }
    if (text.length)
        return text.data;
    free(text.data);
    return NULL;
}

static int spell_range(char range[LONGEST_RANGE], const struct buckets *buckets, size_t bucket)
{
    struct interval interval = interval_of(buckets, bucket);
    int64_t low = (int64_t)interval.low;
    int64_t high = (int64_t)interval.high;
    if (bucket == 0)
        return snprintf(range, LONGEST_RANGE, "< %" PRId64, high + 1);
    if (bucket == buckets->points.count)
        return snprintf(range, LONGEST_RANGE, ">= %" PRId64, low);
    if (low == high)
        return snprintf(range, LONGEST_RANGE, "%" PRId64, low);
    return snprintf(range, LONGEST_RANGE, "%" PRId64 " .. %" PRId64, low, high);
}

void buckets_print(FILE *stream, const struct buckets *buckets, const uint64_t *counts,
                   const char *heading)
{
    char range[LONGEST_RANGE];
    int width = (int)strlen(heading);
    uint64_t largest = 1;
    uint64_t total = 0;
    for (size_t i = 0; i < buckets_count(buckets); i++) {
        int length = spell_range(range, buckets, i);
        width = LARGER(width, length);
        largest = LARGER(largest, counts[i]);
        total += counts[i];
    }
    fprintf(stream, "%*s %12s\n", width, heading, "count");
    for (size_t i = 0; i < buckets_count(buckets); i++) {
        char bar[LONGEST_BAR + 1] = "";
        memset(bar, '#', (size_t)(((wide_integer)counts[i] * LONGEST_BAR + largest - 1) / largest));
        spell_range(range, buckets, i);
        fprintf(stream, "%*s %12" PRIu64 " |%-*s|\n", width, range, counts[i], LONGEST_BAR, bar);
    }
    fprintf(stream, "%*s %12" PRIu64 "\n", width, "total", total);
}

static void print_bound(struct json *json, const char *key, bool is_open, wide_integer value)
{
    if (is_open)
        json_null(json, key);
    else
        json_number(json, key, "%" PRId64, (int64_t)value);
}

void buckets_print_json(struct json *json, const struct buckets *buckets, const uint64_t *counts)
{
    json_array(json, "buckets");
    for (size_t i = 0; i < buckets_count(buckets); i++) {
        struct interval interval = interval_of(buckets, i);
        json_object(json, NULL);
        print_bound(json, "low", i == 0, interval.low);
        print_bound(json, "high", i == buckets->points.count, interval.high);
        json_unsigned(json, "count", counts[i]);
        json_end(json);
    }
    json_end(json);
}
