#include "tools/record/attach/methods.h"

#include "tools/record/attach/dotnet/diagnostics_socket.h"
#include "tools/record/attach/dotnet/missing_socket.h"
#include "tools/record/attach/hotspot/hotspot_socket.h"

static const struct attach_method methods[] = {
    [ATTACH_BY_DIAGNOSTICS_SOCKET] =
        {
            .load = diagnostics_load_profiler,
            .socket_path = diagnostics_socket_path,
            .socket_name = "diagnostics socket",
            .explain_missing_socket = explain_missing_socket,
        },
    [ATTACH_BY_HOTSPOT_SOCKET] = {.load = hotspot_load_agent},
};

const struct attach_method *attach_method_of(const struct runtime *runtime)
{
    return runtime && runtime->attach_way != ATTACH_NOT_POSSIBLE ? &methods[runtime->attach_way]
                                                                 : NULL;
}
