/* Dates and times as people type and read them. Moments are nanoseconds since 1970. */
#ifndef TOOLS_BASE_DATES_H
#define TOOLS_BASE_DATES_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

struct typed_date {
    struct tm fields;
    uint32_t fraction; /* of its second, in nanoseconds */
    int offset;        /* seconds east of UTC */
    bool has_day, has_clock, has_zone;
};

/* A day, a time of day or both, and perhaps a zone: "2026-03-10", "14:30", "yesterday 2:30pm",
 * "tue 14:30", "2026-03-10T14:30:05.5Z", "2026-03-10 14:30 +01:00". Also "now" and "@SECONDS". */
bool parse_date(struct typed_date *date, const char *text);

/* Gives a date the day of `moment` in the date's own zone. */
void date_take_day(struct typed_date *date, uint64_t moment);

/* So many days after the date, at the same time of day. */
uint64_t date_moment(const struct typed_date *date, int days);

struct date_text {
    char text[40];
};

/* In local time, with its offset; `parse_date` reads it. */
struct date_text spell_date(uint64_t moment);

#endif
