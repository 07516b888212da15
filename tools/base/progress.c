#include "tools/base/progress.h"

#include "common/text.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#define SAVE_CURSOR "\0337"
#define RESTORE_CURSOR "\0338"
#define DOWN_OR_SCROLL "\033D" /* unlike a newline, it keeps the column */
#define UP "\033[A"
#define TO_LAST_ROW "\033[9999;1H"
#define ERASE_REST "\033[K"
#define SCROLL_ROWS_UP_TO "\033[1;%dr"
#define SCROLL_ALL_ROWS "\033[r"
#define PUSH_TITLE "\033[22;2t"
#define POP_TITLE "\033[23;2t"
#define SET_TITLE "\033]2;%s\a"

enum {
    FIRST_MILLISECONDS = 500,
    STEP_MILLISECONDS = 200,
    USUAL_COLUMNS = 80,
    MOST_COLUMNS = 1000,
    LONGEST_TEXT = 160,
};

enum place {
    NOWHERE,
    ON_LINE,
    ON_LAST_ROW,
    IN_TITLE,
};

static const char *const removals[] = {
    [NOWHERE] = "",
    [ON_LINE] = "\r" ERASE_REST,
    [ON_LAST_ROW] = SAVE_CURSOR SCROLL_ALL_ROWS TO_LAST_ROW ERASE_REST RESTORE_CURSOR,
    [IN_TITLE] = POP_TITLE,
};

static volatile sig_atomic_t shown; /* enum place */
static pid_t owner;                 /* a fork child leaves the terminal to its parent */
static struct winsize known_size;
static uint64_t due; /* 0 between tasks */
static bool is_forbidden;

/* One write, so that nobody else's output can land inside a sequence. */
static void send_to_terminal(const char *text)
{
    int saved = errno;
    if (*text && write(STDERR_FILENO, text, strlen(text)) < 0)
        shown = NOWHERE;
    errno = saved;
}

static void take_away(void)
{
    if (owner == getpid())
        send_to_terminal(removals[shown]);
    shown = NOWHERE;
}

static void take_away_and_obey(int number)
{
    take_away();
    raise(number);
}

/* The shell must get its whole terminal back, also after Ctrl-Z or a crash. */
static void guard_terminal(void)
{
    static const int numbers[] = {SIGTSTP, SIGINT, SIGQUIT, SIGTERM, SIGABRT, SIGSEGV};
    const struct sigaction guard = {.sa_handler = take_away_and_obey,
                                    .sa_flags = SA_RESETHAND | SA_RESTART};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction action;
        if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler == SIG_DFL)
            sigaction(numbers[i], &guard, NULL);
    }
    if (!owner)
        atexit(take_away);
    owner = getpid();
}

static bool is_due(void)
{
    if (is_forbidden)
        return false;
    uint64_t now = clock_now(CLOCK_MONOTONIC) / NANOSECONDS_PER_MILLISECOND;
    if (!due)
        due = now + FIRST_MILLISECONDS;
    if (now < due)
        return false;
    due = now + STEP_MILLISECONDS;
    return true;
}

/* Where the text can go now, if not where it is wanted. */
static enum place find_place(enum place wanted, struct winsize *size)
{
    const char *kind = getenv("TERM");
    struct termios modes;
    if (tcgetattr(STDERR_FILENO, &modes) != 0 || (kind && strcmp(kind, "dumb") == 0)) {
        is_forbidden = true;
        return NOWHERE;
    }
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    /* A pager or an editor reads single keys, and draws on the whole screen. */
    if ((foreground > 0 && foreground != getpgrp()) || !(modes.c_lflag & ICANON))
        return NOWHERE;
    ioctl(STDERR_FILENO, TIOCGWINSZ, size);
    return wanted == ON_LAST_ROW && size->ws_row < 3 ? IN_TITLE : wanted;
}

static void move_in(enum place place, int rows, int columns)
{
    char sequence[MOST_COLUMNS + 1];
    guard_terminal();
    if (place == ON_LINE) /* this wraps only if somebody has left text on the line */
        snprintf(sequence, sizeof sequence, "%*s", columns, "");
    else if (place == ON_LAST_ROW)
        snprintf(sequence, sizeof sequence,
                 DOWN_OR_SCROLL UP SAVE_CURSOR SCROLL_ROWS_UP_TO RESTORE_CURSOR, rows - 1);
    else
        snprintf(sequence, sizeof sequence, PUSH_TITLE);
    shown = place;
    send_to_terminal(sequence);
}

__attribute__((format(printf, 2, 0))) static void show(enum place wanted, const char *format,
                                                       va_list arguments)
{
    struct winsize size = {0};
    enum place place = find_place(wanted, &size);
    int columns = size.ws_col ? size.ws_col : USUAL_COLUMNS;
    /* After a change of size the last row may hold anything, and ours has moved below the cursor.
     */
    if (shown == ON_LAST_ROW && size.ws_row && size.ws_row != known_size.ws_row) {
        send_to_terminal(SAVE_CURSOR SCROLL_ALL_ROWS RESTORE_CURSOR "\033[J");
        shown = NOWHERE;
    }
    known_size = size;
    if ((enum place)shown != place)
        take_away();
    if (place == NOWHERE)
        return;
    if (shown == NOWHERE)
        move_in(place, size.ws_row, columns);

    char text[LONGEST_TEXT] = "jitagent: ";
    size_t used = strlen(text);
    vsnprintf(text + used, sizeof text - used, format, arguments);
    text[SMALLER(columns, LONGEST_TEXT) - 1] = '\0';
    char sequence[2 * LONGEST_TEXT];
    snprintf(sequence, sizeof sequence,
             place == ON_LINE       ? "\r%s" ERASE_REST
             : place == ON_LAST_ROW ? SAVE_CURSOR TO_LAST_ROW "%s" ERASE_REST RESTORE_CURSOR
                                    : SET_TITLE,
             text);
    send_to_terminal(sequence);
}

#define SHOW_IF_DUE(place, format)                                                                 \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        if (is_due())                                                                              \
            show(place, format, arguments);                                                        \
        va_end(arguments);                                                                         \
    } while (0)

void progress_show(const char *format, ...)
{
    SHOW_IF_DUE(ON_LINE, format);
}

void progress_show_apart(const char *format, ...)
{
    SHOW_IF_DUE(ON_LAST_ROW, format);
}

void progress_make_room(void)
{
    if (shown == ON_LINE)
        take_away();
}

void progress_end(void)
{
    take_away();
    due = 0;
}

void progress_forbid(void)
{
    progress_end();
    is_forbidden = true;
}
