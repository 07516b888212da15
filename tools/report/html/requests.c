#include "tools/report/html/requests.h"

#include "tools/formats/labels.h"
#include "tools/report/requests/endpoints.h"

enum {
    SLOWEST_OF_ENDPOINT = 20,
    SLOWEST_IN_ALL = 4000,
};

static bool has_endpoints(const struct profile *profile)
{
    struct strings keys = {0};
    labels_list_keys(profile, &keys);
    bool has_key = strings_find(&keys, LABEL_ENDPOINT);
    strings_free(&keys);
    return has_key;
}

static void write_time(struct json *head, const char *key, uint64_t nanoseconds)
{
    json_unsigned(head, key, (nanoseconds + 500) / 1000);
}

static void write_parts(struct json *head, uint64_t whole, const uint64_t *parts)
{
    write_time(head, "time", whole);
    JSON_ARRAY_OF(
        head, "parts", PART_COUNT + 1,
        write_time(head, NULL, i < PART_COUNT ? parts[i] : time_in_no_part(whole, parts)));
}

static void write_endpoints(struct pack *pack, const struct profile *profile)
{
    struct json *head = &pack->head;
    struct endpoint_rows rows;
    endpoint_rows(profile, &rows);
    json_array(head, "endpoints");
    vector_each (row, &rows.list) {
        json_object(head, NULL);
        pack_write_text(pack, "endpoint", row->endpoint);
        json_unsigned(head, "count", row->count);
        json_unsigned(head, "errors", row->errors);
        write_time(head, "p50", row->p50);
        write_time(head, "p99", row->p99);
        write_parts(head, row->mean, row->parts);
        json_end(head);
    }
    json_end(head);
    vector_free(&rows.list);
}

static void write_slowest(struct page_requests *requests, const struct profile *profile)
{
    struct pack *pack = requests->pack;
    struct word_map counts = {0}; /* by endpoint */
    struct request_list slowest;
    slowest_requests(profile, SIZE_MAX, &slowest);
    json_array(&pack->head, "slowest");
    vector_each (each, &slowest.list) {
        const struct profile_request *request = *each;
        const char *endpoint = labels_shown_value(profile, request->labels, LABEL_ENDPOINT);
        const char *id = labels_value(profile, request->labels, LABEL_REQUEST);
        const char *trace = labels_value(profile, request->labels, LABEL_TRACE);
        uint64_t key = hash_bytes(endpoint, strlen(endpoint));
        uint64_t count = word_map_get(&counts, key);
        if (count == SLOWEST_OF_ENDPOINT ||
            strings_count(&requests->slowest_ids) > SLOWEST_IN_ALL || !id || !*id ||
            strings_find(&requests->slowest_ids, id))
            continue;
        word_map_put(&counts, key, count + 1);
        strings_intern(&requests->slowest_ids, id);
        json_object(&pack->head, NULL);
        pack_write_text(pack, "id", id);
        pack_write_text(pack, "endpoint", endpoint);
        pack_write_text(pack, "trace", trace ? trace : "");
        json_unsigned(&pack->head, "status", request->status);
        json_boolean(&pack->head, "failed", request->has_failed);
        write_parts(&pack->head, request->duration, request->parts);
        json_end(&pack->head);
    }
    json_end(&pack->head);
    vector_free(&slowest.list);
    word_map_free(&counts);
}

void page_requests_add(struct page_requests *requests, struct pack *pack,
                       const struct profile *profile, const bool *process_is_chosen)
{
    *requests = (struct page_requests){.pack = pack, .profile = profile};
    if (!has_endpoints(profile))
        return;
    requests->owners = allocate(profile->label_sets.nodes.count, sizeof *requests->owners);
    struct profile chosen = *profile;
    memset(&chosen.requests, 0, sizeof chosen.requests);
    vector_each (request, &profile->requests) {
        if (process_is_chosen[profile->threads.items[request->thread].process])
            vector_push(&chosen.requests, *request);
    }
    json_object(&pack->head, "requests");
    JSON_ARRAY_OF(
        &pack->head, "parts", PART_COUNT + 1,
        json_string(&pack->head, NULL, i < PART_COUNT ? request_part_headings[i] : "Other"));
    write_endpoints(pack, &chosen);
    write_slowest(requests, &chosen);
    json_end(&pack->head);
    vector_free(&chosen.requests);
}

struct page_owner page_requests_owner(struct page_requests *requests, uint32_t labels)
{
    struct page_owner *owner = &requests->owners[labels];
    if (!owner->endpoint) {
        const char *id = labels_value(requests->profile, labels, LABEL_REQUEST);
        owner->request = id ? strings_find(&requests->slowest_ids, id) : 0;
        owner->endpoint = pack_string(
            requests->pack, labels_shown_value(requests->profile, labels, LABEL_ENDPOINT));
    }
    return *owner;
}

void page_requests_free(struct page_requests *requests)
{
    strings_free(&requests->slowest_ids);
    free(requests->owners);
}
