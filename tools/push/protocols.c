#include "tools/push/protocols.h"

static const struct protocol *const protocols[] = {&pyroscope_protocol, &otlp_protocol};

const char *const *protocol_names(void)
{
    static const char *names[COUNT_OF(protocols) + 1];
    for (size_t i = 0; i < COUNT_OF(protocols); i++)
        names[i] = protocols[i]->name;
    return names;
}

const struct protocol *protocol_at(size_t index)
{
    return protocols[index];
}
