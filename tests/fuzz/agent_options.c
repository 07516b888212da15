/* The agent's option string. Its reader is in no archive, so it is compiled in here. */
#include "tests/fuzz/fuzz.h"

#include "agent/config.c" // NOLINT(bugprone-suspicious-include)

#include <stdarg.h>

void warning(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vfprintf(nowhere(), format, arguments);
    va_end(arguments);
}

static void fuzz(struct cursor input)
{
    static struct config config;
    char *options = allocate(input.size + 1, 1);
    memcpy(options, input.data, input.size);
    config_read_environment(&config);
    config_apply_options(&config, options);
    if (config.size_limit < SMALLEST_SIZE_LIMIT || config.directory[0] != '/')
        abort();
    free(options);
}
