#include "tools/counters/list.h"

#include "common/text.h"
#include "tools/base/json.h"
#include "tools/base/message.h"
#include "tools/perf_events/cpu_events.h"
#include "tools/perf_events/fields.h"
#include "tools/perf_events/generic.h"
#include "tools/perf_events/open.h"
#include "tools/perf_events/tracefs.h"
#include "tools/perf_events/tracepoint.h"
#include "tools/perf_events/units.h"

#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>

static const char *const kinds[] = {"portable", "software", "hardware",  "cache",
                                    "cpu",      "unit",     "tracepoint"};

struct listing {
    const struct list_options *options;
    bool has_hardware;
    bool has_tried_tracepoints;
    int tracepoint_refusal; /* an errno */
    size_t shown;
    size_t without_hardware;
    size_t refused;
};

static bool is_kind(const char *word)
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (strcmp(word, kinds[i]) == 0)
            return true;
    }
    return false;
}

static bool is_wanted(const struct listing *listing, const char *kind, const char *name)
{
    char *const *word = listing->options->words;
    bool is_match = !*word;
    for (; !is_match && *word; word++) {
        is_match = is_kind(*word)          ? strcmp(*word, kind) == 0
                   : strpbrk(*word, "*?[") ? fnmatch(*word, name, FNM_CASEFOLD) == 0
                                           : strcasestr(name, *word) != NULL;
    }
    return is_match;
}

/* Trying a tracepoint takes tens of milliseconds, and permission is the same for all. */
static int refusal_of(struct listing *listing, const struct event *event)
{
    if (event->attributes.type != PERF_TYPE_TRACEPOINT)
        return event->needs_hardware && !listing->has_hardware ? ENOENT : event_probe(event);
    if (!listing->has_tried_tracepoints) {
        struct event in_kernel = *event;
        in_kernel.has_chosen_levels = true;
        listing->tracepoint_refusal = event_probe(&in_kernel);
        listing->has_tried_tracepoints = true;
    }
    return listing->tracepoint_refusal;
}

static void print_json(const char *kind, const char *name, const char *description,
                       const struct event *event, bool is_supported)
{
    struct json json = {.stream = stdout, .is_spaced = true};
    json_object(&json, NULL);
    json_string(&json, "event", name);
    json_string(&json, "kind", kind);
    json_boolean(&json, "supported", is_supported);
    json_unsigned(&json, "period", event->default_period);
    json_unsigned(&json, "type", event->attributes.type);
    json_unsigned(&json, "config", event->attributes.config);
    json_string(&json, "description", description);
    json_end(&json);
}

static void show(void *context, const char *kind, const char *name, const char *description,
                 const struct event *event)
{
    struct listing *listing = context;
    if (!is_wanted(listing, kind, name))
        return;
    bool is_supported = refusal_of(listing, event) == 0;
    listing->without_hardware += event->needs_hardware && !listing->has_hardware;
    listing->refused += !is_supported;
    if (!is_supported && !listing->options->shows_unsupported)
        return;
    if (listing->options->as_json) {
        print_json(kind, name, description, event, is_supported);
    } else {
        if (!listing->shown)
            printf("%-44s %-10s %8s\n", "event", "kind", "period");
        printf("%-44s %-10s %8" PRIu64 "%s%s%s\n", name, kind, event->default_period,
               is_supported ? "" : "  (not supported)", *description ? "  " : "", description);
    }
    listing->shown++;
}

/* Its fields are what `hist` and filters need to know. */
static void show_tracepoint(struct listing *listing, const char *name)
{
    char buffer[1024];
    struct text description = text_over(buffer, sizeof buffer);
    struct fields fields;
    fields_load(&fields, name);
    vector_each (field, &fields.all) {
        if (starts_with(field->name, "common_") || starts_with(field->name, "__"))
            continue;
        text_add_item(&description, " ", field->name);
    }
    fields_free(&fields);
    struct event event = {
        .attributes = {.type = PERF_TYPE_TRACEPOINT, .config = tracepoint_id(name)},
        .default_period = 1,
    };
    show(listing, "tracepoint", name, buffer, &event);
}

static bool may_want_tracepoints(const struct listing *listing)
{
    char *const *word = listing->options->words;
    while (*word && is_kind(*word) && strcmp(*word, "tracepoint") != 0)
        word++;
    return *word || word == listing->options->words;
}

static void show_tracepoints(struct listing *listing)
{
    struct name_list names = {0};
    tracepoints_list(&names);
    vector_each (name, &names.all) {
        if (is_wanted(listing, "tracepoint", *name))
            show_tracepoint(listing, *name);
    }
    name_list_free(&names);
    fflush(stdout);
    if (tracefs_problem())
        inform("no tracepoints: %s", tracefs_problem());
    else if (listing->tracepoint_refusal)
        inform("no tracepoints: this user has no permission to count them; run as root (sudo)");
}

bool list_events(const struct list_options *options, struct error *error)
{
    struct event clock = {.name = "any event", .attributes = {.type = PERF_TYPE_SOFTWARE}};
    int cause = event_probe(&clock);
    if (cause && !options->shows_unsupported)
        return event_explain_refusal(&clock, 0, cause, error);
    struct listing listing = {.options = options, .has_hardware = has_hardware_counters()};
    generic_events_each(show, &listing);
    cpu_events_each(show, &listing);
    unit_events_each(show, &listing);
    if (may_want_tracepoints(&listing))
        show_tracepoints(&listing);
    if ((fflush(stdout) != 0 || ferror(stdout)) && errno != EPIPE)
        return error_set(error, "cannot write the list: %s", strerror(errno));
    if (listing.without_hardware)
        inform("this machine has no hardware counters (many virtual machines hide them)");
    return listing.shown ||
           error_set(error, listing.refused
                                ? "no such event can be counted here; --all shows them nevertheless"
                                : "no event matches; 'jitagent list' alone shows all");
}
