/* The EventPipe session of `record --requests`, which rests between bursts where its events would
 * cost too much. The runtime makes them for every request or for none, so this is how whole
 * requests are sampled. While it rests, a cheaper session only counts them.
 *
 * The caller starts and stops it one call at a time. */
#ifndef CORECLR_PLUGIN_REQUEST_SESSION_H
#define CORECLR_PLUGIN_REQUEST_SESSION_H

#include "coreclr-plugin/profiling_api.h"

#define COUNTING_PROVIDER "Microsoft.AspNetCore.Hosting"

/* `providers` must stay as they are until it stops. */
void request_session_start(const struct provider_config *providers, uint32_t count);
void request_session_stop(void);

/* The runtime is shutting down, and ends all sessions by itself. */
void request_session_abandon(void);

/* An event that took about so long has come on this thread. */
void request_session_charge(unsigned nanoseconds);

/* COUNTING_PROVIDER has told of a request. */
void request_session_count(uint16_t request_class);

#endif
