#include "agent/events/heap_sites.h"

#include "agent/events/allocations.h"
#include "agent/events/emit.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_KNOWN_SIZE = 4 << 20,
    OWN_FIELDS = 3,
    BENEFIT_OF_DOUBT = 1 << 20, /* bytes that count as survivors */
    RARE_SURVIVAL = 32,         /* one byte in so many */
    MOST_THINNING = 8,
};

/* A site in use is described again this often, for a reader that has come since. */
#define DESCRIPTION_INTERVAL (5 * NANOSECONDS_PER_SECOND)

/* One block of memory: the marks and the event's fields, frames and texts follow it. */
struct description {
    size_t size;
    uint64_t logged_at;
    struct jitagent_event event;
    struct stack_marks marks;
};

struct heap_site {
    uint64_t key;
    struct description *description; /* for as long as its stack is known */
    uint64_t number;
    uint64_t bytes;
    uint32_t samples;
    uint32_t holders;
    struct heap_history history, *callers_history;
    struct heap_site *next_changed;
    bool has_changed;
};

static void log_site(const struct heap_site *site, struct jitagent_event event)
{
    struct jitagent_field fields[JITAGENT_MAX_EVENT_FIELDS];
    uint32_t count = SMALLER(event.field_count, JITAGENT_MAX_EVENT_FIELDS - OWN_FIELDS);
    fields[0] = number_field("site", site->number);
    fields[1] = number_field("bytes", site->bytes);
    fields[2] = number_field("samples", site->samples);
    for (uint32_t i = 0; i < count; i++)
        fields[OWN_FIELDS + i] = event.fields[i];
    event.struct_size = sizeof event;
    event.type = JITAGENT_EVENT_HEAP;
    event.fields = fields;
    event.field_count = OWN_FIELDS + count;
    event.weight = 1;
    jitagent_event(&event);
}

static void *append(char **end, const void *data, size_t size)
{
    void *start = *end;
    *end = size ? mempcpy(start, data, size) : start;
    return start;
}

static struct description *describe(const struct heap_origin *origin)
{
    const struct jitagent_event *event = origin->event;
    size_t marks_size = origin->marks.count * sizeof *origin->marks.items;
    size_t fields_size = event->field_count * sizeof *event->fields;
    size_t frames_size = event->frame_count * sizeof *event->frames;
    size_t size = sizeof(struct description) + marks_size + fields_size + frames_size;
    for (uint32_t i = 0; i < event->field_count; i++)
        size += strlen(event->fields[i].text) + 1;
    struct description *copy = size < MOST_KNOWN_SIZE ? malloc(size) : NULL;
    if (!copy)
        return NULL;
    *copy = (struct description){size, clock_now(CLOCK_MONOTONIC_COARSE), *event, origin->marks};
    char *end = (char *)(copy + 1);
    copy->marks.items = append(&end, origin->marks.items, marks_size);
    struct jitagent_field *fields = append(&end, event->fields, fields_size);
    copy->event.fields = fields;
    copy->event.frames = append(&end, event->frames, frames_size);
    for (uint32_t i = 0; i < event->field_count; i++)
        fields[i].text = append(&end, fields[i].text, strlen(fields[i].text) + 1);
    return copy;
}

static void end_site(const struct heap_sites *sites, struct heap_site *site)
{
    if (!sites->is_silent)
        log_site(site, EVENT_OF(JITAGENT_EVENT_HEAP, number_field("ended", 1)));
    free(site);
}

void heap_sites_release(struct heap_sites *sites, struct heap_site *site)
{
    if (--site->holders == 0 && !site->has_changed)
        end_site(sites, site);
}

static void forget(struct heap_sites *sites, struct heap_site **place)
{
    struct heap_site *site = *place;
    if (!site)
        return;
    *place = NULL;
    sites->known_size -= site->description->size;
    free(site->description);
    site->description = NULL;
    heap_sites_release(sites, site);
}

static void forget_down_to(struct heap_sites *sites, size_t size)
{
    while (sites->known_size > size) {
        size_t next = sites->next_to_forget++;
        forget(sites, &sites->known[next % KNOWN_SETS][next / KNOWN_SETS % KNOWN_IN_A_SET]);
    }
}

void heap_sites_forget_stacks(struct heap_sites *sites)
{
    forget_down_to(sites, 0);
}

/* Whatever was at `place` is overwritten. */
static void put_first(struct heap_site **set, size_t place, struct heap_site *site)
{
    for (; place > 0; place--)
        set[place] = set[place - 1];
    set[0] = site;
}

static struct heap_site *find(struct heap_site **set, const struct heap_origin *origin)
{
    for (size_t i = 0; i < KNOWN_IN_A_SET; i++) {
        struct heap_site *site = set[i];
        if (!site || site->key != origin->key ||
            !stack_marks_hold(site->description->marks, origin->words))
            continue;
        put_first(set, i, site);
        uint64_t now = clock_now(CLOCK_MONOTONIC_COARSE);
        if (now - site->description->logged_at > DESCRIPTION_INTERVAL) {
            site->description->logged_at = now;
            log_site(site, site->description->event);
        }
        return site;
    }
    return NULL;
}

/* Whether a walk has found the site's stack after all, and its marks now tell it. */
static bool mend(struct heap_site *site, const struct heap_origin *origin)
{
    const struct jitagent_event *event = origin->event;
    struct description *known = site->description;
    return site->key == origin->key && origin->marks.count && known->event.flags == event->flags &&
           known->event.frame_count == event->frame_count &&
           memcmp(known->event.frames, event->frames, event->frame_count * sizeof *event->frames) ==
               0 &&
           stack_marks_keep_shared(&known->marks, origin->marks, event);
}

static struct heap_site *create(struct heap_sites *sites, struct heap_site **set,
                                const struct heap_origin *origin)
{
    static uint64_t last_number;
    struct heap_site *site = malloc(sizeof *site);
    if (!site)
        return NULL;
    *site = (struct heap_site){origin->key, origin->key ? describe(origin) : NULL, ++last_number,
                               .callers_history = origin->history};
    log_site(site, *origin->event);
    if (!site->description)
        return site;
    forget_down_to(sites, MOST_KNOWN_SIZE - site->description->size);
    forget(sites, &set[KNOWN_IN_A_SET - 1]);
    put_first(set, KNOWN_IN_A_SET - 1, site);
    sites->known_size += site->description->size;
    site->holders++;
    return site;
}

struct heap_site *heap_sites_hold(struct heap_sites *sites, const struct heap_origin *origin)
{
    struct heap_site **set =
        sites->known[(origin->key * UINT64_C(0x9e3779b97f4a7c15) >> 32) % KNOWN_SETS];
    struct heap_site *site = find(set, origin);
    for (size_t i = 0; !site && origin->event && i < KNOWN_IN_A_SET; i++)
        site = set[i] && mend(set[i], origin) ? set[i] : NULL;
    if (!site && origin->event)
        site = create(sites, set, origin);
    if (site)
        site->holders++;
    return site;
}

void heap_sites_count(struct heap_sites *sites, struct heap_site *site, int64_t bytes, int samples)
{
    site->bytes += (uint64_t)bytes;
    site->samples += (uint32_t)samples;
    if (site->has_changed)
        return;
    site->has_changed = true;
    site->next_changed = sites->changed;
    sites->changed = site;
}

uint64_t heap_history_weigh(struct heap_history *history, uint64_t bytes, uint64_t *random)
{
    uint64_t allocated = atomic_fetch_add(&history->allocated, bytes) + bytes;
    uint64_t one_in = allocated / (history->survived + BENEFIT_OF_DOUBT) / RARE_SURVIVAL;
    one_in = SMALLER(one_in, MOST_THINNING);
    if (one_in < 2 || bytes > 2 * (uint64_t)NARROWEST_ALLOCATION_GAP)
        return bytes;
    return draw_below(random, one_in) ? 0 : bytes * one_in;
}

struct heap_history *heap_site_history(struct heap_site *site)
{
    return &site->history;
}

void heap_site_note_survivor(struct heap_site *site, uint64_t bytes)
{
    site->history.survived += bytes;
    if (site->callers_history)
        site->callers_history->survived += bytes;
}

void heap_sites_log_changes(struct heap_sites *sites)
{
    for (struct heap_site *site; (site = sites->changed);) {
        sites->changed = site->next_changed;
        site->has_changed = false;
        if (!site->holders)
            end_site(sites, site);
        else
            log_site(site, (struct jitagent_event){0});
    }
}
