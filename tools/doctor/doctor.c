#include "tools/doctor/doctor.h"

#include "tools/base/escape.h"
#include "tools/doctor/checks.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static void print(const char *label, const char *format, va_list arguments)
{
    char text[8192];
    vsnprintf(text, sizeof text, format, arguments);
    char *safe = escape_for_terminal(text);
    printf("%s%s\n", label, safe);
    free(safe);
}

void heading(const struct findings *findings, const char *format, ...)
{
    const unsigned *counts = findings->counts;
    va_list arguments;
    va_start(arguments, format);
    print(counts[FINE] + counts[LIMITED] + counts[BROKEN] ? "\n" : "", format, arguments);
    va_end(arguments);
}

void finding(struct findings *findings, enum verdict verdict, const char *format, ...)
{
    static const char *const labels[] = {"  ok       ", "  limited  ", "  PROBLEM  "};
    findings->counts[verdict]++;
    va_list arguments;
    va_start(arguments, format);
    print(labels[verdict], format, arguments);
    va_end(arguments);
}

void remedy(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print("           fix: ", format, arguments);
    va_end(arguments);
}

bool doctor(pid_t pid, struct error *error)
{
    struct findings findings = {0};
    const unsigned *counts = findings.counts;
    check_kernel(&findings);
    check_installation(&findings);
    check_directory(&findings, error);
    check_runtimes(&findings);
    check_lttng(&findings);
    if (pid)
        check_process(&findings, pid);
    printf("\n%u problem%s, %u limited, %u ok\n", counts[BROKEN], counts[BROKEN] == 1 ? "" : "s",
           counts[LIMITED], counts[FINE]);
    return (fflush(stdout) == 0 || errno == EPIPE) && !counts[BROKEN];
}
