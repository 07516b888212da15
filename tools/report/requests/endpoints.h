/* A profile's requests, summed up by endpoint. Times are nanoseconds. */
#ifndef TOOLS_REPORT_REQUESTS_ENDPOINTS_H
#define TOOLS_REPORT_REQUESTS_ENDPOINTS_H

#include "tools/formats/profile.h"

struct endpoint_row {
    const char *endpoint; /* valid until the profile gets another string */
    uint64_t count, errors;
    uint64_t p50, p99, mean;
    uint64_t parts[PART_COUNT]; /* means */
    uint64_t total;
    uint64_t seen; /* less than `count` if the figures are estimates */
};

struct endpoint_rows {
    VECTOR(struct endpoint_row) list;
};

struct request_list {
    VECTOR(const struct profile_request *) list;
};

/* For JSON, and over a column. */
extern const char *const request_part_names[PART_COUNT];
extern const char *const request_part_headings[PART_COUNT];

/* The endpoint with the most time in all comes first. The caller frees the lists. */
void endpoint_rows(const struct profile *profile, struct endpoint_rows *rows);
void slowest_requests(const struct profile *profile, size_t count, struct request_list *slowest);

/* How many they stand for. */
uint64_t count_requests(const struct profile *profile);

/* What the parts leave of the whole: sleeps, synchronous I/O, and waits for a CPU. */
uint64_t time_in_no_part(uint64_t whole, const uint64_t parts[PART_COUNT]);

#endif
