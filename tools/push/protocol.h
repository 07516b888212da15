/* What a store's protocol has to supply. A new one is a file here and a row of protocols.c. */
#ifndef TOOLS_PUSH_PROTOCOL_H
#define TOOLS_PUSH_PROTOCOL_H

#include "common/text.h"
#include "tools/formats/attributes.h"
#include "tools/push/profile_types.h"
#include "tools/report/export/sums.h"

/* One view of one service in one window, or a part of that. It makes one request, so that a store
 * takes all of it or none, and nothing is counted twice after a retry. */
struct service_profile {
    const struct view *view; /* of which only the profile and the options are set */
    const struct profile_type *type;
    uint64_t period;
    uint64_t wall_start_time;
    const struct attributes *attributes;
    const struct strings *label_keys; /* the labels of samples that go along */
    const struct sum *sums;
    size_t count;
};

struct protocol {
    const char *name;
    const char *path; /* after the base URL */
    const char *headers[2];
    bool gzips_body; /* unless the user says otherwise */

    /* Also tells how large it is without any compression. */
    struct protobuf (*encode)(const struct service_profile *profile, size_t *plain_size);
    bool (*is_retried)(long status);
    /* Adds what the body of an answer gives as a reason, if it has the protocol's form. Returns
     * whether it rejects the profile in spite of its status. */
    bool (*read_answer)(long status, struct cursor body, struct text *reason);
};

#endif
