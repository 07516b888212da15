/* Live progress on stderr, if that is a terminal and we are its foreground job. Nothing appears in
 * the first half second of a task, and nothing stays after it. Call these as often as you like, but
 * from one thread. A process has one terminal, which signal handlers put back too, so the state is
 * process-wide. */
#ifndef TOOLS_BASE_PROGRESS_H
#define TOOLS_BASE_PROGRESS_H

#include "common/basics.h"

/* On the cursor's line, for work during which nobody else writes to the terminal. */
void progress_show(const char *format, ...) PRINTF_LIKE(1);

/* On the terminal's last row, which is kept from scrolling, so that the output of the profiled
 * program passes above it untouched. */
void progress_show_apart(const char *format, ...) PRINTF_LIKE(1);

/* Before a message: takes what `progress_show` wrote off the line until its next call. */
void progress_make_room(void);

/* Puts the terminal back as it was. */
void progress_end(void);

/* For --quiet: this process shows none from now on. */
void progress_forbid(void);

#endif
