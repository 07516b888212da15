#include "agent/host/warning.h"

#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static struct stat first_stderr;
static bool had_stderr;

void warning_init(void)
{
    had_stderr = fstat(STDERR_FILENO, &first_stderr) == 0;
}

static bool stderr_is_usable(void)
{
    struct stat now;
    struct pollfd ready = {.fd = STDERR_FILENO, .events = POLLOUT};
    return had_stderr && fstat(STDERR_FILENO, &now) == 0 && now.st_dev == first_stderr.st_dev &&
           now.st_ino == first_stderr.st_ino && poll(&ready, 1, 0) == 1 && ready.revents == POLLOUT;
}

/* A write can raise SIGPIPE, SIGXFSZ or SIGTTOU, and each of them would end or stop the host. */
static void write_without_signals(const char *line, size_t length)
{
    static const int raised[] = {SIGPIPE, SIGXFSZ, SIGTTOU};
    sigset_t blocked;
    sigset_t previous;
    sigset_t pending;
    sigemptyset(&blocked);
    for (size_t i = 0; i < COUNT_OF(raised); i++)
        sigaddset(&blocked, raised[i]);
    sigprocmask(SIG_BLOCK, &blocked, &previous);
    sigpending(&pending);
    if (write(STDERR_FILENO, line, length) < 0) {
        for (size_t i = 0; i < COUNT_OF(raised); i++) {
            if (sigismember(&pending, raised[i]))
                sigdelset(&blocked, raised[i]);
        }
        sigtimedwait(&blocked, NULL, &(struct timespec){0});
    }
    sigprocmask(SIG_SETMASK, &previous, NULL);
}

void warning(const char *format, ...)
{
    char line[1024] = "jitagent: ";
    size_t length = sizeof "jitagent: " - 1;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + length, sizeof line - length, format, arguments);
    va_end(arguments);
    for (; line[length]; length++) {
        if ((unsigned char)line[length] < ' ')
            line[length] = '?';
    }
    line[length++] = '\n';
    if (stderr_is_usable())
        write_without_signals(line, length);
}
