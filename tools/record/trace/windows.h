/* A long recording as a row of traces, of which only the newest are kept. */
#ifndef TOOLS_RECORD_TRACE_WINDOWS_H
#define TOOLS_RECORD_TRACE_WINDOWS_H

#include "tools/record/trace/recording.h"
#include "tools/record/trace/retention.h"

struct window_options {
    uint64_t length; /* nanoseconds; 0 for a recording in one piece */
    struct retention keep;
    /* Merges a window. It runs in a process of its own, so that sampling goes on. */
    bool (*complete)(void *context, const char *trace, const struct modules *recorded_files);
    void *context;
};

struct windows {
    const struct window_options *options;
    const char *directory; /* has the windows, and the logs while they are being written */
    unsigned count;        /* the current window's number, which goes on from earlier recordings */
    uint64_t next_turn;
    pid_t completer; /* or 0 */
    bool has_failed;
    bool is_overdue; /* the next window could not be made, and the user knows */
};

/* Begins a window at `time`, after those that the directory has. False after an error. */
bool windows_begin(struct windows *windows, struct recording *recording, uint64_t time);

/* Ends the window and begins the next if that is due and can be done. All records up to `time` were
 * taken in. */
void windows_turn(struct windows *windows, struct recording *recording, uint64_t time);

/* Waits for the window that is being completed, if there is one. */
void windows_wait(struct windows *windows);

/* Completes the last window, whose trace has ended. False if any could not be completed. */
bool windows_finish(struct windows *windows, struct recording *recording);

#endif
