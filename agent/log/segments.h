/* A log in one directory: a row of files, of which the newest is written. Each record is one write,
 * so SIGKILL loses none, and nothing that is done to a file can fault the host. The caller holds
 * the agent's lock. Functions return 0 or a negative errno value. */
#ifndef AGENT_LOG_SEGMENTS_H
#define AGENT_LOG_SEGMENTS_H

#include "agent/host/owned_file.h"
#include "agent/log/journal.h"

/* Zero it, then set `place` and what `header` says of the process. */
struct segments {
    struct config place; /* for its directory */
    struct jitagent_log_header header;
    struct owned_file file;
    void *marker; /* the file, mapped without access so that /proc names it; NULL without a file */
    uint64_t named_at; /* when the file was last seen under its name */
    uint32_t oldest;   /* the segments before this one are gone */
    bool is_changing;  /* a fork child cannot trust the rest */
    /* A fork child holds its parent's segment for as long as its own builds on that. */
    struct owned_file inherited;
};

/* Goes on in a new segment, which begins with the journal. Where records have been lost since
 * `gap_start`, it says so; otherwise that is 0. After a failure the old one is still open. */
int segments_turn(struct segments *log, uint64_t now, uint64_t gap_start, uint64_t dropped);

/* Begins a fork child's log. Where it can, it names the segment of `parent` instead of copying. */
int segments_inherit(struct segments *log, struct segments *parent, uint64_t now);

/* -ESTALE if the file was removed, renamed or changed. */
int segments_append(struct segments *log, const struct jitagent_log_record *record);
int segments_check(struct segments *log);

/* Goes by the name alone, so it opens no descriptor behind the back of a host that closed ours. */
bool segments_look_untouched(const struct segments *log);

void segments_store_header(struct segments *log);

/* Removes the oldest segments that no reader needs, until those left behind fit into `room`. */
void segments_prune(struct segments *log, uint64_t room);

void segments_close(struct segments *log);

#endif
