#include "tools/record/trace/retention.h"

#include "common/procfs.h"
#include "tools/base/files.h"
#include "tools/base/memory.h"
#include "tools/formats/trace.h"

#include <ctype.h>
#include <fts.h>
#include <strings.h>
#include <sys/stat.h>

/* "m" is minutes and "M" megabytes. */
static bool parse_limit(struct retention *retention, const char *text)
{
    static const struct {
        const char *name;
        double seconds;
    } ages[] = {{"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}, {"d", 86400}, {"w", 604800}};
    static const char prefixes[] = "KMGT";
    char *unit;
    double value = strtod(text, &unit);
    unit += strspn(unit, " ");
    if (!(value > 0 && value < 1e12))
        return false;
    if (!*unit)
        return (double)(retention->count = (uint64_t)value) == value;
    for (size_t i = 0; i < COUNT_OF(ages); i++) {
        if (strcmp(unit, ages[i].name) == 0)
            return (retention->age = (uint64_t)SMALLER(value * ages[i].seconds * 1e9, 1e18));
    }
    const char *prefix = strchr(prefixes, toupper((unsigned char)*unit));
    bool is_binary = strcasecmp(unit + 1, "iB") == 0 || strcmp(unit + 1, "i") == 0;
    if (!prefix || (unit[1] && !is_binary && strcasecmp(unit + 1, "B") != 0))
        return false;
    for (const char *each = prefixes; each <= prefix; each++)
        value *= is_binary ? 1024 : 1000;
    return (retention->bytes = (uint64_t)SMALLER(value, 1e18));
}

bool parse_retention(struct retention *retention, const char *text)
{
    *retention = (struct retention){0};
    char *copy = copy_string(text);
    bool is_good = true;
    for (char *rest = copy; rest && is_good;)
        is_good = parse_limit(retention, strsep(&rest, ","));
    free(copy);
    return is_good;
}

static uint64_t bytes_on_disk(char *window)
{
    uint64_t bytes = 0;
    FTS *walk = fts_open((char *const[]){window, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    for (const FTSENT *entry; walk && (entry = fts_read(walk));) {
        if (entry->fts_info == FTS_F || entry->fts_info == FTS_D)
            bytes += (uint64_t)entry->fts_statp->st_blocks * S_BLKSIZE;
    }
    if (walk)
        fts_close(walk);
    return bytes;
}

/* Within one boot it goes by the steady clock, so that setting the date wrongly deletes nothing. */
static bool is_older(const char *window, const char *this_boot, uint64_t age)
{
    char *boot = trace_entry(window, MANIFEST_BOOT);
    uint64_t end = boot && strcmp(boot, this_boot) == 0 ? trace_number(window, MANIFEST_END) : 0;
    free(boot);
    if (end)
        return end + age < clock_now(CLOCK_MONOTONIC);
    char *samples = path_join(window, TRACE_SAMPLES);
    struct stat status;
    bool is_dated = stat(samples, &status) == 0 || stat(window, &status) == 0;
    free(samples);
    return is_dated && nanoseconds_of(status.st_mtim) + age < clock_now(CLOCK_REALTIME);
}

size_t count_expired(const struct retention *retention, char *const *windows, size_t count)
{
    size_t expired = retention->count && count > retention->count ? count - retention->count : 0;
    char boot[BOOT_ID_SIZE] = "";
    procfs_boot_id(boot);
    while (retention->age && expired + 1 < count &&
           is_older(windows[expired], boot, retention->age))
        expired++;
    uint64_t bytes = 0;
    for (size_t kept = count; retention->bytes && kept > expired; kept--) {
        bytes += bytes_on_disk(windows[kept - 1]);
        if (bytes > retention->bytes)
            return SMALLER(kept, count - 1);
    }
    return expired;
}
