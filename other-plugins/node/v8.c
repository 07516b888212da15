#include "other-plugins/node/v8.h"

#include "agent/include/jitagent.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

struct v8 v8;

#define FIND(member, name) (v8.member = (__typeof__(v8.member))dlsym(RTLD_DEFAULT, name))

static bool find_functions(void)
{
    return FIND(current_isolate, "_ZN2v87Isolate13TryGetCurrentEv") &&
           FIND(request_interrupt, "_ZN2v87Isolate16RequestInterruptEPFvPS0_PvES2_") &&
           FIND(set_event_handler, "_ZN2v87Isolate22SetJitCodeEventHandlerENS_"
                                   "19JitCodeEventOptionsEPFvPKNS_12JitCodeEventEE") &&
           FIND(is_initialized, "_ZN4node11per_process14v8_initializedE");
}

bool v8_connect(void)
{
    const char *version = FIND(version, "_ZN2v82V810GetVersionEv") ? v8.version() : "unnamed";
    long major = strtol(version, NULL, 10);
    FIND(code_range, "_ZN2v87Isolate12GetCodeRangeEPPvPm");
    FIND(line_of_offset, "_ZN2v813UnboundScript13GetLineNumberEi");
    if (major >= OLDEST_V8 && major <= NEWEST_V8 && find_functions())
        return true;
    char message[256];
    snprintf(message, sizeof message,
             "staying off: this Node's V8 (%.40s) is not one of the usual builds of " KNOWN_NODES
             "; 'node --perf-basic-prof' names its code instead",
             version);
    jitagent_warn(message);
    return false;
}
