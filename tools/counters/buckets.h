/* The buckets of a histogram. Each point starts one, and there is one more below the first. */
#ifndef TOOLS_COUNTERS_BUCKETS_H
#define TOOLS_COUNTERS_BUCKETS_H

#include "tools/base/json.h"
#include "tools/perf_events/fields.h"

#include <stdio.h>

enum {
    MOST_POINTS = 1000
};

/* Holds the values of signed and unsigned fields alike. */
typedef __int128 wide_integer;

struct buckets {
    VECTOR(int64_t) points; /* rising */
};

/* Decimal, or hexadecimal after "0x". */
bool parse_integer(const char *text, int64_t *value);

/* From numbers between blanks or commas, leaving out those above `most`. Returns what is wrong, to
 * be freed, or NULL. */
char *buckets_parse(struct buckets *buckets, const char *list, int64_t most);

/* 0, 1, power, power * power and so on, up to `most`. */
void buckets_of_powers(struct buckets *buckets, int64_t power, int64_t most);

static inline size_t buckets_count(const struct buckets *buckets)
{
    return buckets->points.count + 1;
}

/* The kernel's filter for the values of `field` in a bucket, to be freed; NULL if the field is too
 * narrow to have any. */
char *bucket_condition(const struct buckets *buckets, size_t bucket, const struct field *field);

void buckets_print(FILE *stream, const struct buckets *buckets, const uint64_t *counts,
                   const char *heading);

/* As a JSON array. */
void buckets_print_json(struct json *json, const struct buckets *buckets, const uint64_t *counts);

#endif
