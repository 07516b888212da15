#include "coreclr-plugin/endpoints.h"

#include "agent/include/jitagent_events.h"
#include "common/basics.h"
#include "common/dotnet/route_template.h"
#include "common/request_facts.h"
#include "coreclr-plugin/lasting_names.h"

#include <strings.h>

enum {
    MOST_ENDPOINTS = 2000,
    WITHHELD_SLOTS = 509,
    LITERAL_BITS = 1 << 16,
};

/* As it is logged. Routes ignore case, so the key does, and the first spelling stands for all. */
struct endpoint {
    uint64_t key;
    char name[240];
};

static struct lasting_names known;
static _Atomic uint64_t withheld[WITHHELD_SLOTS];    /* keys; one that is pushed out comes again */
static _Atomic uint64_t literals[LITERAL_BITS / 64]; /* segments of routes, by their hash */

/* A client may make up any number of methods. */
static const char *standard_method(const char *method)
{
    static const char *const methods[] = {"GET",  "POST",    "PUT",   "DELETE",  "PATCH",
                                          "HEAD", "OPTIONS", "TRACE", "CONNECT", "QUERY"};
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        if (strcasecmp(method, methods[i]) == 0)
            return methods[i];
    }
    return "OTHER";
}

static enum route_result spell(struct endpoint *endpoint, const char *method, const char *path,
                               const char *values, enum route_search search)
{
    struct text name = text_over(endpoint->name, sizeof endpoint->name);
    text_add(&name, standard_method(method));
    text_add_char(&name, ' ');
    enum route_result result = route_template_add(&name, path, values, search);
    endpoint->key = result == ROUTE_UNREADABLE ? 0 : key_of_text(name.data);
    return result;
}

static uint32_t hash_with(uint32_t hash, uint32_t value)
{
    hash = (hash ^ value) * 2654435761U;
    return hash ^ hash >> 15;
}

/* Moves past the segment after the '/' at `*at`. 0 for a parameter, or for what one event escapes
 * and another does not. */
static uint32_t hash_next_segment(const char **at)
{
    uint32_t hash = 0;
    bool is_plain = true;
    for (++*at; **at && **at != '/'; ++*at) {
        is_plain &= (uint8_t) * *at > ' ' && (uint8_t) * *at < '{' && **at != '%';
        hash = hash_with(hash, (uint8_t) * *at | 0x20U); /* in either case */
    }
    return is_plain ? hash % LITERAL_BITS : 0;
}

uint16_t endpoints_classify(const char *method, const char *path)
{
    uint32_t hash = (uint32_t)key_of_text(standard_method(method));
    while (*path) {
        uint32_t bit = hash_next_segment(&path);
        if (bit && literals[bit / 64] >> bit % 64 & 1)
            hash = hash_with(hash, bit);
    }
    return hash % REQUEST_CLASS_COUNT;
}

static const struct lasting_name *learn(const struct endpoint *endpoint)
{
    if (known.count >= MOST_ENDPOINTS)
        return NULL;
    for (const char *route = strchrnul(endpoint->name, '/'); *route;) {
        uint32_t bit = hash_next_segment(&route);
        literals[bit / 64] |= UINT64_C(1) << bit % 64;
    }
    return lasting_names_add(&known, endpoint->key, 0, endpoint->name);
}

static void log_endpoint(enum request_fact type, uint64_t key, const struct lasting_name *name)
{
    struct endpoint logged = {name ? name->key : key, ""};
    struct text text = text_over(logged.name, sizeof logged.name);
    text_add(&text, name ? name->text : "");
    jitagent_fact(type, &logged, sizeof logged.key + text.length + 1);
}

void endpoints_matched(const char *method, const char *path, const char *values)
{
    struct endpoint left;
    struct endpoint right;
    enum route_result result = spell(&left, method, path, values, ROUTE_FROM_THE_LEFT);
    spell(&right, method, path, values, ROUTE_FROM_THE_RIGHT);
    const struct lasting_name *name = lasting_names_find(&known, right.key);
    name = name ? name : lasting_names_find(&known, left.key);
    if (!name && result == ROUTE_HAS_VALUES && left.key == right.key)
        name = learn(&right);
    if (!name && result == ROUTE_IS_LITERAL)
        withheld[right.key % WITHHELD_SLOTS] = right.key;
    log_endpoint(FACT_REQUEST_MATCHED, right.key, name);
    /* gRPC's route for calls that it lacks. Its event for them comes only with those of all calls.
     */
    if (ends_with(right.name, "/{unimplementedMethod}"))
        jitagent_fact(FACT_REQUEST_FAILS, "", 0);
}

/* Routing's own two, and what middleware answers before the endpoint has its turn. */
static bool may_be_a_refusal(unsigned status)
{
    static const unsigned statuses[] = {405, 415, 302, 307, 308, 401, 403, 429};
    for (size_t i = 0; i < COUNT_OF(statuses); i++) {
        if (status == statuses[i])
            return true;
    }
    return false;
}

void endpoints_answered(const char *method, const char *path, unsigned status)
{
    const unsigned deepest_base = 4;
    /* By now the path has its base back, which routing did not see. */
    for (unsigned depth = 0; depth <= deepest_base; depth++) {
        struct endpoint endpoint;
        if (spell(&endpoint, method, path, "", ROUTE_FROM_THE_LEFT) == ROUTE_IS_LITERAL &&
            withheld[endpoint.key % WITHHELD_SLOTS] == endpoint.key) {
            withheld[endpoint.key % WITHHELD_SLOTS] = 0;
            if (!may_be_a_refusal(status))
                log_endpoint(FACT_ENDPOINT_NAMED, endpoint.key, learn(&endpoint));
        }
        if (!*path)
            return;
        path = strchrnul(path + 1, '/');
    }
}
