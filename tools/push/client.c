#include "tools/push/client.h"

#include "tools/base/late_library.h"

#include <curl/curl.h>

#define CURL(name) FUNCTION(client->library, curl_##name)

_Static_assert(PROBLEM_SIZE >= CURL_ERROR_SIZE, "libcurl writes its messages there");

struct transfer {
    CURL *handle;
    struct curl_slist *headers;
};

bool client_open(struct client *client, const struct destination *destination, struct error *error)
{
    *client = (struct client){destination, load_curl(error), NULL};
    if (!client->library)
        return false;
    CURLU *url = CURL(url)();
    bool is_valid = CURL(url_set)(url, CURLUPART_URL, destination->url, 0) == CURLUE_OK;
    CURL(url_cleanup)(url);
    if (!is_valid)
        return error_set(error, "the store's URL is not valid; write http://HOST:PORT");
    if (CURL(global_init)(CURL_GLOBAL_DEFAULT) == CURLE_OK)
        client->transfers = CURL(multi_init)();
    return client->transfers || error_set(error, "libcurl cannot be started");
}

/* Ends the transfer when the buffer is full. */
static size_t take_answer(const char *bytes, size_t one, size_t size, void *context)
{
    struct exchange *exchange = context;
    size_t taken = SMALLER(one * size, sizeof exchange->answer - exchange->answer_size);
    memcpy(exchange->answer + exchange->answer_size, bytes, taken);
    exchange->answer_size += taken;
    return taken;
}

static void add_header(const struct client *client, struct transfer *transfer, const char *line)
{
    transfer->headers = CURL(slist_append)(transfer->headers, line);
    if (!transfer->headers)
        out_of_memory();
}

static void add_headers(const struct client *client, struct transfer *transfer,
                        const struct credentials *credentials, const char *encoding)
{
    const struct protocol *protocol = client->destination->protocol;
    for (size_t i = 0; i < COUNT_OF(protocol->headers) && protocol->headers[i]; i++)
        add_header(client, transfer, protocol->headers[i]);
    if (strcmp(encoding, "gzip") == 0)
        add_header(client, transfer, "Content-Encoding: gzip");
    add_header(client, transfer, "Expect:");
    vector_each (header, &credentials->headers.all) {
        char *line = format_string("%s: %s", header->key, header->value);
        add_header(client, transfer, line);
        free(line);
    }
}

/* No redirection is followed, since the headers would go along. */
static struct transfer begin(const struct client *client, const struct credentials *credentials,
                             struct exchange *exchange)
{
    const struct destination *destination = client->destination;
    __typeof__(curl_easy_setopt) *set = CURL(easy_setopt);
    struct transfer transfer = {CURL(easy_init)(), NULL};
    CURL *handle = transfer.handle;
    if (!handle)
        out_of_memory();
    add_headers(client, &transfer, credentials, exchange->encoding);
    set(handle, CURLOPT_URL, destination->url);
    set(handle, CURLOPT_USERAGENT, "jitagent/" JITAGENT_VERSION);
    set(handle, CURLOPT_HTTPHEADER, transfer.headers);
    set(handle, CURLOPT_USERNAME, credentials->user);
    set(handle, CURLOPT_PASSWORD, credentials->password);
    set(handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)exchange->body.size);
    set(handle, CURLOPT_POSTFIELDS, exchange->body.data);
    set(handle, CURLOPT_TIMEOUT_MS, destination->timeout_milliseconds);
    set(handle, CURLOPT_NOSIGNAL, 1L);
    set(handle, CURLOPT_SSLCERT, destination->client_certificate);
    set(handle, CURLOPT_SSLKEY, destination->client_key);
    if (destination->certificate)
        set(handle, CURLOPT_CAINFO, destination->certificate);
    set(handle, CURLOPT_WRITEFUNCTION, take_answer);
    set(handle, CURLOPT_WRITEDATA, exchange);
    set(handle, CURLOPT_ERRORBUFFER, exchange->problem);
    CURL(multi_add_handle)(client->transfers, handle);
    return transfer;
}

/* A status counts even if the rest of the answer was cut, since the store has decided by then. */
static void end(const struct client *client, struct transfer transfer, struct exchange *exchange)
{
    __typeof__(curl_easy_getinfo) *get = CURL(easy_getinfo);
    curl_off_t retry_after = 0;
    const char *type = NULL;
    get(transfer.handle, CURLINFO_RESPONSE_CODE, &exchange->status);
    get(transfer.handle, CURLINFO_RETRY_AFTER, &retry_after);
    get(transfer.handle, CURLINFO_CONTENT_TYPE, &type);
    exchange->status = exchange->status < 200 ? 0 : exchange->status;
    exchange->retry_after = (uint64_t)LARGER(retry_after, 0);
    exchange->is_web_page = type && starts_with(type, "text/html");
    /* libcurl quotes a proxy's URL that it cannot use, password and all. */
    if (strchr(exchange->problem, '@'))
        snprintf(exchange->problem, sizeof exchange->problem, "the proxy's URL is not valid");
    CURL(multi_remove_handle)(client->transfers, transfer.handle);
    CURL(easy_cleanup)(transfer.handle);
    CURL(slist_free_all)(transfer.headers);
}

void client_post(struct client *client, const struct credentials *credentials,
                 struct exchange *exchanges, size_t count)
{
    const int longest_poll_milliseconds = 1000;
    struct transfer transfers[MOST_EXCHANGES];
    for (size_t i = 0; i < count; i++)
        transfers[i] = begin(client, credentials, &exchanges[i]);
    int running = 0;
    while (CURL(multi_perform)(client->transfers, &running) == CURLM_OK && running)
        CURL(multi_poll)(client->transfers, NULL, 0, longest_poll_milliseconds, NULL);
    for (size_t i = 0; i < count; i++)
        end(client, transfers[i], &exchanges[i]);
}
