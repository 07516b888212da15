#include "other-plugins/jvm/generated_code.h"

#include "agent/arch/hotspot.h"
#include "common/basics.h"
#include "common/text.h"

#include <string.h>

void generated_code_load(const char *name, const void *address, size_t size)
{
    static const struct jitagent_interpreter frame = {.pointer_slot = -24};
    struct jitagent_code code = {
        .struct_size = sizeof code,
        .address = address,
        .size = size,
        .name = name,
        .kind = JITAGENT_KIND_STUB,
        .flags = JITAGENT_CODE_READABLE | JITAGENT_CODE_LATE,
    };
    struct hotspot_scan scan = {.code = address, .size = size};
    if (strcmp(name, "Interpreter") == 0) {
        if (!find_interpreter_rules(&scan)) {
            scan.count = 0;
            jitagent_warn("this JVM's interpreter is not known, so stacks will end at interpreted "
                          "frames; those of OpenJDK 17 to 25 are");
        }
        code.name = "[interpreted Java]";
        code.kind = JITAGENT_KIND_INTERPRETED;
        code.interpreter = scan.frames_hold_method ? &frame : NULL;
    } else if (starts_with(name, "I2C/C2I adapters")) {
        find_adapter_rules(&scan);
        code.name = "I2C/C2I adapters";
    }
    code.unwind_rules = scan.rules;
    code.unwind_rule_count = scan.count;
    jitagent_code_load(&code);
}
