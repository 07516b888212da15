/* A destination's secrets as they are now. Files are read anew, since tokens get replaced. */
#ifndef TOOLS_PUSH_CREDENTIALS_H
#define TOOLS_PUSH_CREDENTIALS_H

#include "tools/push/destination.h"

/* All zeros is none. */
struct credentials {
    char *user, *password; /* or NULL */
    struct attributes headers;
};

/* No error repeats a secret. Free them whether or not this succeeds. */
bool credentials_read(struct credentials *credentials, const struct destination *destination,
                      struct error *error);
void credentials_free(struct credentials *credentials);

/* Takes lines that are "Name: value" or OpenTelemetry's "name=value,name=value". It changes `text`.
 * False if a header could not be sent as it is. */
bool credentials_add_headers(struct credentials *credentials, char *text);

/* Overwrites the secrets in what a server has answered. */
void credentials_hide(const struct credentials *credentials, char *text);

#endif
