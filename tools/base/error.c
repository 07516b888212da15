#include "tools/base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool error_set(struct error *error, const char *format, ...)
{
    char message[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (!error->message[0])
        memcpy(error->message, message, strlen(message) + 1);
    if (error->observe)
        error->observe(message);
    return false;
}
