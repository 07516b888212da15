#include "tools/base/dates.h"

#include "common/basics.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Steps over the first of the formats that fits. */
static bool take(const char **text, struct tm *fields, const char *const formats[])
{
    for (; *formats; formats++) {
        struct tm tried = *fields;
        const char *rest = strptime(*text, *formats, &tried);
        if (rest) {
            *fields = tried;
            *text = rest;
            return true;
        }
    }
    return false;
}

static bool take_word(const char **text, const char *word)
{
    bool is_there = strncasecmp(*text, word, strlen(word)) == 0;
    *text += is_there ? strlen(word) : 0;
    return is_there;
}

static void take_fraction(const char **text, struct typed_date *date)
{
    if ((**text != '.' && **text != ',') || !isdigit((unsigned char)(*text)[1]))
        return;
    for (uint32_t worth = NANOSECONDS_PER_SECOND; isdigit((unsigned char)*++*text);)
        date->fraction += (uint32_t)(**text - '0') * (worth /= 10);
}

static void take_clock_and_zone(const char **text, struct typed_date *date)
{
    static const char *const clocks[] = {"%I:%M:%S %p", "%I:%M %p", "%I %p",
                                         "%H:%M:%S",    "%H:%M",    NULL};
    struct tm zone = {0};
    date->has_clock = take(text, &date->fields, clocks);
    take_fraction(text, date);
    *text += strspn(*text, " ");
    date->has_zone = take_word(text, "UTC") || take_word(text, "GMT") || take_word(text, "Z");
    if (**text == '+' || **text == '-')
        date->has_zone = take(text, &zone, (const char *const[]){"%z", NULL});
    date->offset = (int)zone.tm_gmtoff;
}

void date_take_day(struct typed_date *date, uint64_t moment)
{
    struct tm day = {0};
    time_t seconds = (time_t)(moment / NANOSECONDS_PER_SECOND) + date->offset;
    (date->has_zone ? gmtime_r : localtime_r)(&seconds, &day);
    date->fields.tm_year = day.tm_year;
    date->fields.tm_mon = day.tm_mon;
    date->fields.tm_mday = day.tm_mday;
    date->fields.tm_wday = day.tm_wday;
}

/* strptime takes the 30th of February. */
static bool is_real_day(struct tm fields)
{
    struct tm day = {.tm_year = fields.tm_year, .tm_mon = fields.tm_mon, .tm_mday = fields.tm_mday};
    return timegm(&day) >= 0 && day.tm_mday == fields.tm_mday && day.tm_year < 300;
}

static bool parse_moment(struct typed_date *date, const char *text, uint64_t now)
{
    char *rest = NULL;
    time_t seconds =
        *text == '@' ? strtoll(text + 1, &rest, 10) : (time_t)(now / NANOSECONDS_PER_SECOND);
    date->has_day = date->has_clock = date->has_zone = true;
    if (!rest)
        return gmtime_r(&seconds, &date->fields);
    const char *end = rest;
    take_fraction(&end, date);
    return rest > text + 1 && !*end && gmtime_r(&seconds, &date->fields) &&
           is_real_day(date->fields);
}

bool parse_date(struct typed_date *date, const char *text)
{
    static const char *const days[] = {"%Y-%m-%d", "%Y/%m/%d", NULL};
    uint64_t now = clock_now(CLOCK_REALTIME);
    *date = (struct typed_date){0};
    if (*text == '@' || strcasecmp(text, "now") == 0)
        return parse_moment(date, text, now);
    int days_ago = take_word(&text, "yesterday");
    bool is_last = take_word(&text, "last ");
    struct tm weekday = {0};
    bool has_weekday = !days_ago && take(&text, &weekday, (const char *const[]){"%a", NULL});
    bool is_relative = days_ago || has_weekday || take_word(&text, "today");
    date->has_day = is_relative || take(&text, &date->fields, days);
    text += date->has_day ? strspn(text, " Tt_") : 0;
    take_clock_and_zone(&text, date);
    if (is_relative) {
        date_take_day(date, now);
        if (has_weekday)
            days_ago = (date->fields.tm_wday - weekday.tm_wday + 7 - is_last) % 7 + is_last;
        date->fields.tm_mday -= days_ago;
    }
    return !*text && is_last <= has_weekday &&
           (date->has_day ? is_relative || is_real_day(date->fields) : date->has_clock);
}

uint64_t date_moment(const struct typed_date *date, int days)
{
    struct tm fields = date->fields;
    fields.tm_mday += days;
    fields.tm_isdst = -1;
    time_t seconds = date->has_zone ? timegm(&fields) - date->offset : mktime(&fields);
    return (uint64_t)LARGER(seconds, 0) * NANOSECONDS_PER_SECOND + date->fraction;
}

struct date_text spell_date(uint64_t moment)
{
    struct date_text spelt = {""};
    struct tm fields;
    time_t seconds = (time_t)(moment / NANOSECONDS_PER_SECOND);
    if (localtime_r(&seconds, &fields))
        strftime(spelt.text, sizeof spelt.text, "%F %T %z", &fields);
    return spelt;
}
