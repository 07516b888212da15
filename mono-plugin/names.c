#include "mono-plugin/names.h"

#include "common/basics.h"
#include "common/dotnet/runtime_spelling.h"

#include <mono/metadata/class.h>
#include <mono/metadata/debug-helpers.h>
#include <mono/metadata/image.h>
#include <mono/metadata/loader.h>
#include <mono/metadata/metadata.h>
#include <stdlib.h>

static bool returns_void(MonoMethod *method)
{
    MonoMethodSignature *signature = mono_method_signature(method);
    return signature &&
           mono_type_get_type(mono_signature_get_return_type(signature)) == MONO_TYPE_VOID;
}

/* Mono prints "(wrapper kind) Name.Space.Type`1<int>:Method<long> (int,string)". */
enum method_role name_method(struct text *name, MonoMethod *method)
{
    char *full = mono_method_full_name(method, true);
    const char *at = full ? full : "";
    const char *end = at + strlen(at);
    const char *wrapper_end = starts_with(at, "(wrapper ") ? strstr(at, ") ") : NULL;
    enum method_role role = METHOD_PLAIN;
    if (wrapper_end) {
        role = starts_with(at, "(wrapper dynamic-method)") ? METHOD_DYNAMIC : METHOD_WRAPPER;
        if (role == METHOD_WRAPPER)
            text_add_bytes(name, at, (size_t)(wrapper_end + 2 - at));
        at = wrapper_end + 2;
    }
    const char *colon = strchr(at, ':');
    const char *open = strrchr(at, '(');
    if (!colon || !open || open < colon + 2 || !ends_with(open, ")")) {
        text_add(name, at);
        mono_free(full);
        return role;
    }

    char buffers[3][MANAGED_NAME_SIZE];
    struct text type = text_over(buffers[0], sizeof buffers[0]);
    struct text member = text_over(buffers[1], sizeof buffers[1]);
    struct text parameters = text_over(buffers[2], sizeof buffers[2]);
    if (role == METHOD_DYNAMIC) {
        text_add(&member, mono_method_get_name(method));
    } else {
        respell_name(&type, at, (size_t)(colon - at));
        respell_name(&member, colon + 1, (size_t)(open - colon - 2));
    }
    respell_types(&parameters, open + 1, (size_t)(end - open - 2));
    struct method_parts parts = {type.data, member.data, parameters.data,
                                 strcmp(member.data, "MoveNext") == 0 && returns_void(method)};
    method_name_compose(name, &parts);
    mono_free(full);
    return role;
}

void name_class(struct text *name, MonoClass *type)
{
    char *theirs = mono_type_full_name(mono_class_get_type(type));
    if (theirs)
        respell_types(name, theirs, strlen(theirs));
    mono_free(theirs);
}

void name_trampoline(struct text *name, MonoProfilerCodeBufferType type, const void *data)
{
    static const char *const kinds[] = {
        [MONO_PROFILER_CODE_BUFFER_METHOD_TRAMPOLINE] = "method",
        [MONO_PROFILER_CODE_BUFFER_UNBOX_TRAMPOLINE] = "unbox",
        [MONO_PROFILER_CODE_BUFFER_IMT_TRAMPOLINE] = "interface dispatch",
        [MONO_PROFILER_CODE_BUFFER_GENERICS_TRAMPOLINE] = "generics",
        [MONO_PROFILER_CODE_BUFFER_SPECIFIC_TRAMPOLINE] = "specific",
        [MONO_PROFILER_CODE_BUFFER_HELPER] = "helper",
        [MONO_PROFILER_CODE_BUFFER_MONITOR] = "monitor",
        [MONO_PROFILER_CODE_BUFFER_DELEGATE_INVOKE] = "delegate invoke",
        [MONO_PROFILER_CODE_BUFFER_EXCEPTION_HANDLING] = "exception handling",
    };
    const char *kind = (size_t)type < COUNT_OF(kinds) && kinds[type] ? kinds[type] : "other";
    text_add(name, "[trampoline: ");
    text_add(name, type == MONO_PROFILER_CODE_BUFFER_SPECIFIC_TRAMPOLINE && data ? data : kind);
    text_add_char(name, ']');
}

/* Mono prints a GUID's first three groups as numbers, which the file stores low byte first. */
void image_mvid(MonoImage *image, uint8_t guid[16])
{
    const char *text = mono_image_is_dynamic(image) ? NULL : mono_image_get_guid(image);
    static const uint8_t positions[16] = {6,  4,  2,  0,  11, 9,  16, 14,
                                          19, 21, 24, 26, 28, 30, 32, 34};
    for (size_t i = 0; text && strlen(text) == 36 && i < 16; i++) {
        char digits[3] = {text[positions[i]], text[positions[i] + 1], '\0'};
        guid[i] = (uint8_t)strtoul(digits, NULL, 16);
    }
}
