/* Where profiles go, and what proves who sends them. The variables are in docs/push.md. */
#ifndef TOOLS_PUSH_DESTINATION_H
#define TOOLS_PUSH_DESTINATION_H

#include "tools/base/error.h"
#include "tools/push/protocol.h"

enum secret_kind {
    SECRET_USER,
    SECRET_PASSWORD,
    SECRET_TOKEN,
    SECRET_TENANT,
    SECRET_HEADERS,
    SECRET_COUNT,
};

/* Any of these may be NULL, except the protocol and the URL, which has no secret. */
struct destination {
    const struct protocol *protocol;
    char *url;
    struct {
        char *value, *file;
    } secrets[SECRET_COUNT];
    char *certificate, *client_certificate, *client_key; /* paths */
    long timeout_milliseconds;
    bool gzips_body;
};

/* `base_url` may be NULL where OpenTelemetry's variables give one. The variables that are meant for
 * us are wiped from the environment, so that no program inherits them or finds them in /proc. */
bool destination_take_from_environment(struct destination *destination,
                                       const struct protocol *protocol, const char *base_url,
                                       struct error *error);
void destination_free(struct destination *destination);

#endif
