/* The process that empties the spool. It has libcurl and the network to itself, so nothing that a
 * store does can hold up sampling or merging. It is the child of a keeper, which replaces it if it
 * dies. A later fork of the recorder would hold on to its memory, its samplers and its files. */
#ifndef TOOLS_PUSH_SENDER_H
#define TOOLS_PUSH_SENDER_H

#include "tools/push/delivery.h"

#include <sys/types.h>

struct sender {
    pid_t pid; /* of the keeper */
    int channel;
};

/* It sends nothing until it is woken, and ends when we do. */
bool sender_start(struct sender *sender, const struct destination *destination, const char *spool,
                  struct tally *tally, struct error *error);

/* Tells it to look at the spool, and never waits. False if it is gone. */
bool sender_wake(const struct sender *sender);

/* With `flushes`, it gets a few seconds for what is left. */
void sender_stop(struct sender *sender, bool flushes);

#endif
