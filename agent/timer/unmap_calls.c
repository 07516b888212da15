/* Notes the mappings where code is about to go away, so that samples in it can still be named. */
#include "agent/timer/next.h"
#include "agent/timer/session.h"
#include "common/basics.h"

#include <alloca.h>
#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

__attribute__((destructor)) static void note_mappings(void)
{
    int saved_errno = errno;
    session_note_mappings(false);
    errno = saved_errno;
}

EXPORTED int dlclose(void *handle)
{
    note_mappings();
    int result = next()->dlclose(handle);
    /* Samples in its destructors must not go to whatever is loaded there next. */
    note_mappings();
    return result;
}

EXPORTED void _exit(int status)
{
    note_mappings();
    next()->exit_at_once(status);
    __builtin_unreachable();
}

EXPORTED void _Exit(int status)
{
    _exit(status);
}

EXPORTED int execve(const char *path, char *const arguments[], char *const environment[])
{
    note_mappings();
    return next()->execve(path, arguments, environment);
}

EXPORTED int execv(const char *path, char *const arguments[])
{
    note_mappings();
    return next()->execv(path, arguments);
}

EXPORTED int execvp(const char *name, char *const arguments[])
{
    note_mappings();
    return next()->execvp(name, arguments);
}

EXPORTED int execvpe(const char *name, char *const arguments[], char *const environment[])
{
    note_mappings();
    return next()->execvpe(name, arguments, environment);
}

EXPORTED int fexecve(int file, char *const arguments[], char *const environment[])
{
    note_mappings();
    return next()->fexecve(file, arguments, environment);
}

enum listed_exec {
    BY_PATH,
    BY_NAME,
    WITH_ENVIRONMENT,
};

static int exec_listed(enum listed_exec how, const char *file, const char *first, va_list rest)
{
    va_list counting;
    va_copy(counting, rest);
    size_t count = 0;
    for (const char *argument = first; argument; argument = va_arg(counting, const char *))
        count++;
    va_end(counting);
    char **arguments = alloca((count + 1) * sizeof *arguments);
    arguments[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        arguments[i] = va_arg(rest, char *);
    note_mappings();
    if (how == WITH_ENVIRONMENT)
        return next()->execve(file, arguments, va_arg(rest, char *const *));
    return (how == BY_NAME ? next()->execvp : next()->execv)(file, arguments);
}

#define LISTED_EXEC(name, how)                                                                     \
    EXPORTED int name(const char *file, const char *first, ...)                                    \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, first);                                                                     \
        int result = exec_listed(how, file, first, rest);                                          \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }

LISTED_EXEC(execl, BY_PATH)
LISTED_EXEC(execlp, BY_NAME)
LISTED_EXEC(execle, WITH_ENVIRONMENT)
