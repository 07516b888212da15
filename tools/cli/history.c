#include "tools/cli/history.h"

#include "tools/base/dates.h"
#include "tools/base/message.h"
#include "tools/cli/commands.h"
#include "tools/formats/origins.h"
#include "tools/formats/pprof/pprof.h"
#include "tools/formats/trace.h"
#include "tools/report/history/join.h"
#include "tools/report/history/parts.h"

/* On the wall clock. */
struct span {
    uint64_t start, end;
};

/* All zeros unless every part is dated, but for those in a folder that are damaged. */
static struct span span_of(const struct parts *parts)
{
    struct span span = {parts->list.items[0].start, 0};
    vector_each (part, &parts->list) {
        if (!part->start && !part->is_listed)
            return (struct span){0};
        span.end = LARGER(span.end, part->end);
    }
    return span;
}

static bool is_chosen(const struct part *part, struct span range)
{
    uint64_t middle = part->start + (part->end - part->start) / 2;
    if (part->start && part->kind == PART_IS_PPROF)
        return middle >= range.start && middle < range.end;
    return !part->start || (part->end > range.start && part->start < range.end);
}

/* A folder's windows come and go while its recorder runs, so one that fails spoils nothing. */
static bool add_part(struct join *join, const struct part *part)
{
    struct profile profile;
    struct error error = {0};
    bool was_read = part->kind == PART_IS_PROFILE ? profile_read(&profile, part->path, &error)
                    : part->kind == PART_IS_PPROF ? pprof_read(&profile, part->path, &error)
                                                  : load_profile(&profile, part->path);
    if (!was_read && part->is_listed)
        warn("left out: %s", *error.message ? error.message : part->path);
    else if (*error.message)
        fail("%s", error.message);
    bool goes_on = was_read ? join_add(join, &profile, printed_errors()) : part->is_listed;
    profile_free(&profile);
    return goes_on;
}

static bool join_parts(struct profile *profile, const struct parts *parts, struct shape *shape)
{
    struct span all = span_of(parts);
    struct span range = {0, UINT64_MAX};
    if (all.start) {
        date_range(&shape->from, &shape->to, all.start, all.end);
        range = (struct span){shape->from.nanoseconds,
                              shape->to.base ? shape->to.nanoseconds : UINT64_MAX};
    }
    struct join *join = join_begin(profile);
    bool joined = true;
    size_t chosen = 0;
    vector_each (part, &parts->list) {
        chosen += is_chosen(part, range);
        joined = joined && (!is_chosen(part, range) || add_part(join, part));
    }
    join_end(join);
    if (!chosen)
        return fail("--from and --to choose none of the %zu recordings, which go from %s to %s",
                    parts->list.count, spell_date(all.start).text, spell_date(all.end).text);
    if (!joined || !profile->part_count)
        return joined && fail("none of the recordings could be read");
    /* The last state of a heap counts whole. */
    vector_each (sample, &profile->samples) {
        if (profile->events.items[sample->event].view == VIEW_HEAP)
            sample->time = LARGER(profile->summary.start_time, range.start);
    }
    if (all.start && profile->summary.wall_start_time > all.start)
        profile->skipped_time = profile->summary.wall_start_time - all.start;
    print_notes(profile);
    origins_assign(profile, NULL);
    return true;
}

/* The folder of a recorder has a link to that window's profile. */
static bool stands_for_newest(const char *path, size_t count, const struct shape *shape)
{
    return count == 1 && !shape->from.base && !shape->to.base && trace_is_one(path);
}

bool load_history(struct profile *profile, char *const *paths, size_t count, struct shape *shape)
{
    if (stands_for_newest(paths[0], count, shape)) {
        struct paths windows = list_recordings(paths[0]);
        if (windows.list.count > 1)
            inform("this is the newest of %zu windows in %s; --from 0 takes all, or give a date",
                   windows.list.count, paths[0]);
        paths_free(&windows);
        return load_profile(profile, paths[0]);
    }
    struct parts parts = {0};
    for (size_t i = 0; i < count; i++)
        parts_add(&parts, paths[i]);
    bool loaded;
    if (parts.list.count == 1 && !parts.list.items[0].is_listed) {
        loaded = load_profile(profile, paths[0]);
    } else {
        parts_date(&parts);
        loaded = join_parts(profile, &parts, shape);
    }
    parts_free(&parts);
    return loaded;
}
