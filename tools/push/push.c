#include "tools/push/push.h"

#include "tools/base/escape.h"
#include "tools/base/files.h"
#include "tools/base/message.h"
#include "tools/formats/gzip.h"
#include "tools/formats/labels.h"
#include "tools/formats/trace.h"
#include "tools/push/split.h"
#include "tools/push/spool.h"

#include <sys/mman.h>

/* A window on its way into the spool. */
struct spooling {
    const struct push *push;
    const char *window;
    unsigned count, failures;
    struct error error;
};

static void free_push(struct push *push)
{
    destination_free(&push->destination);
    strings_free(&push->label_keys);
    munmap(push->tally, sizeof *push->tally);
    free(push->spool);
}

bool push_open(struct push *push, const struct push_options *options, struct error *error)
{
    *push = (struct push){
        .spool = path_join(options->directory, TRACE_SPOOL),
        .spool_size = options->spool_size,
        .tally = mmap(NULL, sizeof *push->tally, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
                      -1, 0),
    };
    if (push->tally == MAP_FAILED)
        out_of_memory();
    char *keys =
        format_string(LABEL_ENDPOINT ",%s", options->label_keys ? options->label_keys : "");
    for (char *rest = keys; rest;)
        strings_intern(&push->label_keys, strsep(&rest, ","));
    free(keys);
    if (destination_take_from_environment(&push->destination, options->protocol, options->url,
                                          error) &&
        sender_start(&push->sender, &push->destination, push->spool, push->tally, error))
        return true;
    free_push(push);
    return false;
}

void push_begin(struct push *push)
{
    push->has_begun = true;
    sender_wake(&push->sender);
}

static void spool_request(void *context, const struct service_profile *profile,
                          struct protobuf *body)
{
    struct spooling *spooling = context;
    const struct destination *destination = &spooling->push->destination;
    if (destination->gzips_body)
        gzip_in_place(body);
    struct spool_entry entry = {.body = cursor_over(body->bytes.items, body->bytes.count)};
    const char *name = attributes_get(profile->attributes, ATTRIBUTE_SERVICE);
    char *service = escape_for_terminal(name ? name : "");
    snprintf(entry.protocol, sizeof entry.protocol, "%s", destination->protocol->name);
    snprintf(entry.encoding, sizeof entry.encoding, destination->gzips_body ? "gzip" : "identity");
    snprintf(entry.subject, sizeof entry.subject, "the %s profile of %.128s in %s",
             profile_views[view_kind(profile->view)].name, service, spooling->window);
    free(service);
    spooling->failures += !spool_add(spooling->push->spool, spooling->window, ++spooling->count,
                                     &entry, &spooling->error);
}

void push_window(const struct push *push, const struct profile *profile, const char *window)
{
    struct spooling spooling = {.push = push, .window = base_name(window)};
    split_into_requests(
        &(struct splitter){push->destination.protocol, &push->label_keys, spool_request, &spooling},
        profile);
    size_t windows = 0;
    size_t trimmed = spool_trim(push->spool, push->spool_size, &windows);
    push->tally->dropped += spooling.failures + trimmed;
    size_t dropped = push->tally->dropped;
    if (spooling.failures)
        warn("%u of the profiles of %s will not be pushed (%zu dropped so far): %s",
             spooling.failures, spooling.window, dropped, spooling.error.message);
    if (trimmed)
        warn("%s is full, so its oldest %zu window%s dropped (%zu profiles so far); see "
             "--push-spool",
             push->spool, windows, windows == 1 ? " is" : "s are", dropped);
    if (!sender_wake(&push->sender))
        warn("the sender has ended; %s waits in %s for a restart", spooling.window, push->spool);
}

static void sum_up(const struct push *push, bool is_quiet)
{
    struct spool_names names = spool_list(push->spool);
    size_t waiting = names.oldest_first.count;
    size_t accepted = push->tally->accepted;
    size_t refused = push->tally->refused;
    size_t dropped = push->tally->dropped;
    const char *plural = accepted == 1 ? "" : "s";
    if (refused || dropped || waiting)
        warn(
            "pushed %zu profile%s to %s; %zu refused, %zu dropped, %zu left in %s for the next run",
            accepted, plural, push->destination.url, refused, dropped, waiting, push->spool);
    else if (!is_quiet)
        inform("pushed %zu profile%s to %s", accepted, plural, push->destination.url);
    spool_names_free(&names);
}

void push_close(struct push *push, bool is_quiet)
{
    sender_stop(&push->sender, push->has_begun);
    if (push->has_begun)
        sum_up(push, is_quiet);
    free_push(push);
}
