#include "tools/push/destination.h"

#include "tools/base/files.h"
#include "tools/base/message.h"
#include "tools/base/scan.h"
#include "tools/push/protocols.h"

#include <errno.h>
#include <strings.h>
#include <unistd.h>

#define OWN "JITAGENT_PUSH_"
#define GENERAL "OTEL_EXPORTER_OTLP_"
#define FOR_PROFILES GENERAL "PROFILES_"

enum {
    DEFAULT_TIMEOUT_MILLISECONDS = 10000
};

static const char *const secret_names[SECRET_COUNT] = {"USER", "PASSWORD", "TOKEN", "TENANT",
                                                       "HEADERS"};

/* NULL also if it is empty, as OpenTelemetry has it. */
static char *variable(const char *prefix, const char *name, const char *suffix)
{
    char whole[96];
    snprintf(whole, sizeof whole, "%s%s%s", prefix, name, suffix);
    char *value = getenv(whole);
    return value && *value ? value : NULL;
}

static char *copy_if_set(const char *value)
{
    return value ? copy_string(value) : NULL;
}

/* /proc/PID/environ shows the bytes that a process started with, whatever was unset since. */
static char *take_variable(const char *prefix, const char *name, const char *suffix)
{
    char *value = variable(prefix, name, suffix);
    if (!value)
        return NULL;
    char *copy = copy_string(value);
    char *whole = format_string("%s%s%s", prefix, name, suffix);
    unsetenv(whole);
    explicit_bzero(value, strlen(copy));
    free(whole);
    return copy;
}

/* No message repeats a URL before it has passed this. */
static bool check_url(const char *url, const char *origin, struct error *error)
{
    if (strchr(url, '@') || strpbrk(url, "?#"))
        return error_set(error,
                         "the URL of %s may have no user, password or query, since others can see "
                         "it; set " OWN "USER and " OWN "PASSWORD, or " OWN "TOKEN",
                         origin);
    return strncasecmp(url, "http://", 7) == 0 || strncasecmp(url, "https://", 8) == 0 ||
           error_set(error, "%s needs a URL that begins with http:// or https://", origin);
}

static char *join_url(const char *base, const char *path)
{
    if (ends_with(base, path))
        return copy_string(base);
    return format_string("%s%s%s", base, ends_with(base, "/") ? "" : "/", path);
}

static bool find_url(struct destination *destination, const char *base, struct error *error)
{
    const char *origin = "--push";
    const char *exact = NULL;
    if (!base && destination->protocol == &otlp_protocol) {
        const char *transport = variable(FOR_PROFILES, "PROTOCOL", "");
        transport = transport ? transport : variable(GENERAL, "PROTOCOL", "");
        if (transport && strcmp(transport, "grpc") == 0)
            return error_set(error, "OpenTelemetry's variables name an endpoint for gRPC; give the "
                                    "one for HTTP with --push, usually on port 4318");
        exact = variable(FOR_PROFILES, "ENDPOINT", "");
        base = exact ? exact : variable(GENERAL, "ENDPOINT", "");
        origin = exact ? FOR_PROFILES "ENDPOINT" : GENERAL "ENDPOINT";
    }
    if (!base)
        return error_set(error, "there is no store to push to; give --push URL");
    if (!check_url(base, origin, error))
        return false;
    destination->url = exact ? copy_string(exact) : join_url(base, destination->protocol->path);
    return true;
}

/* Scheme, host and port, to be freed. A collector's port for gRPC counts as its port for HTTP. */
static char *server_of(const char *url)
{
    const char *host = strstr(url, "://");
    host = host ? host + 3 : url;
    char *server = format_string("%.*s", (int)(host - url + (ptrdiff_t)strcspn(host, "/")), url);
    if (ends_with(server, ":4317"))
        server[strlen(server) - 1] = '8';
    return server;
}

/* Whose OpenTelemetry's variables are. Those of a program that exports its own data stay with it,
 * and its key is not sent to another server. */
enum owner {
    OURS,
    SHARED,
    THE_PROGRAMS,
};

struct owners {
    enum owner general, for_profiles;
};

static enum owner owner_by_endpoint(const char *url, const char *signal)
{
    const char *endpoint = variable(GENERAL, signal, "ENDPOINT");
    if (!endpoint)
        return OURS;
    char *ours = server_of(url);
    char *theirs = server_of(endpoint);
    enum owner owner = strcasecmp(ours, theirs) == 0 ? SHARED : THE_PROGRAMS;
    free(theirs);
    free(ours);
    return owner;
}

static struct owners find_owners(const char *url)
{
    static const char *const signals[] = {"", "TRACES_", "METRICS_", "LOGS_"};
    struct owners owners = {OURS, owner_by_endpoint(url, "PROFILES_")};
    for (size_t i = 0; i < COUNT_OF(signals) && owners.general != SHARED; i++) {
        enum owner owner = owner_by_endpoint(url, signals[i]);
        owners.general = owner == OURS ? owners.general : owner;
    }
    if (owners.general == OURS && owners.for_profiles == THE_PROGRAMS)
        owners.general = THE_PROGRAMS;
    return owners;
}

static const char *setting(const char *name, struct owners owners)
{
    const char *value = variable(OWN, name, "");
    if (!value && owners.for_profiles != THE_PROGRAMS)
        value = variable(FOR_PROFILES, name, "");
    return value || owners.general == THE_PROGRAMS ? value : variable(GENERAL, name, "");
}

static void take_secrets(struct destination *destination, struct owners owners)
{
    bool has_own = false;
    for (size_t i = 0; i < SECRET_COUNT; i++) {
        destination->secrets[i].value = take_variable(OWN, secret_names[i], "");
        destination->secrets[i].file = take_variable(OWN, secret_names[i], "_FILE");
        has_own |=
            i != SECRET_TENANT && (destination->secrets[i].value || destination->secrets[i].file);
    }
    char **headers = &destination->secrets[SECRET_HEADERS].value;
    char *for_profiles =
        owners.for_profiles == THE_PROGRAMS ? NULL : take_variable(FOR_PROFILES, "HEADERS", "");
    if (*headers)
        free(for_profiles);
    else
        *headers = for_profiles;
    if (has_own || *headers || !variable(GENERAL, "HEADERS", ""))
        return;
    if (owners.general == SHARED) {
        *headers = copy_string(variable(GENERAL, "HEADERS", ""));
    } else if (owners.general == OURS) {
        *headers = take_variable(GENERAL, "HEADERS", "");
        inform(GENERAL "HEADERS goes to the store, and no program inherits it; to leave it to "
                       "the program, set " GENERAL "ENDPOINT as well");
    } else {
        inform(GENERAL "HEADERS is for another server, so it is not sent; use " OWN "HEADERS");
    }
}

static bool take_file(char **path, const char *value, struct error *error)
{
    *path = copy_if_set(value);
    return !value || access(value, R_OK) == 0 ||
           error_set(error, "cannot read %s: %s", value, strerror(errno));
}

static bool take_settings(struct destination *destination, struct owners owners,
                          struct error *error)
{
    const char *timeout = setting("TIMEOUT", owners);
    uint64_t milliseconds = DEFAULT_TIMEOUT_MILLISECONDS;
    if (timeout && (strlen(timeout) > 9 || !scan_decimal(&timeout, &milliseconds) || *timeout))
        return error_set(error, "the timeout in " OWN "TIMEOUT or " GENERAL
                                "TIMEOUT is not a number of milliseconds");
    destination->timeout_milliseconds = (long)milliseconds;
    const char *compression = setting("COMPRESSION", owners);
    destination->gzips_body =
        destination->protocol->gzips_body && !(compression && strcasecmp(compression, "none") == 0);
    const char *certificate = setting("CERTIFICATE", owners);
    return take_file(&destination->certificate,
                     certificate ? certificate : variable("SSL_CERT_FILE", "", ""), error) &&
           take_file(&destination->client_certificate, setting("CLIENT_CERTIFICATE", owners),
                     error) &&
           take_file(&destination->client_key, setting("CLIENT_KEY", owners), error);
}

bool destination_take_from_environment(struct destination *destination,
                                       const struct protocol *protocol, const char *base_url,
                                       struct error *error)
{
    *destination = (struct destination){.protocol = protocol};
    if (!find_url(destination, base_url, error))
        return false;
    struct owners owners = find_owners(destination->url);
    take_secrets(destination, owners);
    return take_settings(destination, owners, error);
}

void destination_free(struct destination *destination)
{
    for (size_t i = 0; i < SECRET_COUNT; i++) {
        free(destination->secrets[i].value);
        free(destination->secrets[i].file);
    }
    free(destination->url);
    free(destination->certificate);
    free(destination->client_certificate);
    free(destination->client_key);
}
