#include "tools/base/message.h"

#include "tools/base/escape.h"
#include "tools/base/progress.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    LONGEST_MESSAGE = 8192
};

static FILE *copy;

#define FORMAT_INTO(buffer, format)                                                                \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        vsnprintf(buffer, sizeof(buffer), format, arguments);                                      \
        va_end(arguments);                                                                         \
    } while (0)

static void write_to_log(const char *label, const char *message)
{
    char when[16] = "";
    struct tm parts;
    time_t now = time(NULL);
    if (!copy)
        return;
    if (gmtime_r(&now, &parts))
        strftime(when, sizeof when, "%T", &parts);
    char *safe = escape_for_terminal(message);
    fprintf(copy, "%s %s%s\n", when, label, safe);
    fflush(copy);
    free(safe);
}

static void print(const char *label, const char *message)
{
    write_to_log(label, message);
    progress_make_room();
    char *safe = escape_for_terminal(message);
    fprintf(stderr, "jitagent: %s%s\n", label, safe);
    free(safe);
}

static void print_error(const char *message)
{
    print("error: ", message);
}

struct error *printed_errors(void)
{
    static struct error error = {.observe = print_error};
    return &error;
}

bool fail(const char *format, ...)
{
    char message[LONGEST_MESSAGE];
    FORMAT_INTO(message, format);
    print_error(message);
    return false;
}

void warn(const char *format, ...)
{
    char message[LONGEST_MESSAGE];
    FORMAT_INTO(message, format);
    print("warning: ", message);
}

void warn_to(const struct warnings *warnings, const char *format, ...)
{
    char message[LONGEST_MESSAGE];
    FORMAT_INTO(message, format);
    if (warnings && warnings->handler)
        warnings->handler(warnings->context, message);
    else
        print("warning: ", message);
}

void inform(const char *format, ...)
{
    char message[LONGEST_MESSAGE];
    FORMAT_INTO(message, format);
    print("", message);
}

void copy_messages_to(FILE *log)
{
    copy = log;
}

void add_to_log(const char *format, ...)
{
    char message[LONGEST_MESSAGE];
    FORMAT_INTO(message, format);
    write_to_log("", message);
}

static void discard_warning(void *context, const char *message)
{
    (void)context, (void)message;
}

const struct warnings discarded_warnings = {.handler = discard_warning};
