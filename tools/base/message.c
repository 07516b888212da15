#include "tools/base/message.h"

#include "tools/base/escape.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    LONGEST_MESSAGE = 8192
};

static warning_handler *diverted;
static void *diverted_context;

#define FORMAT_INTO(buffer, format)                                                                \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        vsnprintf(buffer, sizeof(buffer), format, arguments);                                      \
        va_end(arguments);                                                                         \
    } while (0)

static void print(const char *label, const char *message)
{
    char *safe = escape_for_terminal(message);
    fprintf(stderr, "jitagent: %s%s\n", label, safe);
    free(safe);
}

bool fail(const char *format, ...)
{
    char message[LONGEST_MESSAGE];
    FORMAT_INTO(message, format);
    print("error: ", message);
    return false;
}

void warn(const char *format, ...)
{
    char message[LONGEST_MESSAGE];
    FORMAT_INTO(message, format);
    if (diverted)
        diverted(diverted_context, message);
    else
        print("warning: ", message);
}

void inform(const char *format, ...)
{
    char message[LONGEST_MESSAGE];
    FORMAT_INTO(message, format);
    print("", message);
}

void divert_warnings(warning_handler *handler, void *context)
{
    diverted = handler;
    diverted_context = context;
}

void discard_warning(void *context, const char *message)
{
    (void)context, (void)message;
}
