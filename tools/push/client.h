/* Posts requests to a store with libcurl, several at a time, over connections that stay open. */
#ifndef TOOLS_PUSH_CLIENT_H
#define TOOLS_PUSH_CLIENT_H

#include "tools/push/credentials.h"

enum {
    MOST_EXCHANGES = 8,
    ANSWER_SIZE = 16 << 10,
    PROBLEM_SIZE = 256,
};

struct exchange {
    struct cursor body;
    const char *encoding;

    long status; /* 0 if no answer came, and then `problem` says why */
    char problem[PROBLEM_SIZE];
    uint64_t retry_after; /* seconds, or 0 */
    bool is_web_page;
    size_t answer_size;
    uint8_t answer[ANSWER_SIZE]; /* its beginning */
};

struct client {
    const struct destination *destination;
    void *library;
    void *transfers;
};

/* It lasts as long as its process. */
bool client_open(struct client *client, const struct destination *destination, struct error *error);

/* Returns when each has its answer, or has failed. */
void client_post(struct client *client, const struct credentials *credentials,
                 struct exchange *exchanges, size_t count);

#endif
