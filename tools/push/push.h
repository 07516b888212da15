/* Sends each window of a recording to a profile store. The process that has merged a window puts
 * its requests into the spool, and the sender takes them from there. */
#ifndef TOOLS_PUSH_PUSH_H
#define TOOLS_PUSH_PUSH_H

#include "tools/push/sender.h"

struct push_options {
    const char *url; /* the store's base; NULL to go by OpenTelemetry's variables */
    const struct protocol *protocol;
    const char *directory;  /* of the windows */
    const char *label_keys; /* the program's labels that go along, with commas between; or NULL */
    uint64_t spool_size;
};

struct push {
    struct destination destination;
    struct strings label_keys;
    char *spool;
    uint64_t spool_size;
    struct tally *tally;
    struct sender sender;
    bool has_begun;
};

/* Call it before any program is started, since it takes the secrets out of the environment. */
bool push_open(struct push *push, const struct push_options *options, struct error *error);

/* Once the directory is ours. What an earlier recorder left in the spool goes now. */
void push_begin(struct push *push);

/* In the recorder or a fork of it, one at a time. It never waits for the store. */
void push_window(const struct push *push, const struct profile *profile, const char *window);

/* Takes a few seconds at most. What was not delivered is told even if `is_quiet`. */
void push_close(struct push *push, bool is_quiet);

#endif
