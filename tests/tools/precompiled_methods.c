/* precompiled_methods IMAGE: the RVA and the name of each method, to compare with Crossgen2's map.
 */
#include "common/dotnet/ready_to_run.h"
#include "tools/space/module.h"

#include <stdio.h>

int main(int count, char **arguments)
{
    struct modules modules = {0};
    struct module *module = count == 2 ? modules_get(&modules, arguments[1], NULL, 0) : NULL;
    if (!module || !module_open(module) || !module->assembly || !module->assembly->has_code)
        return 1;
    struct ready_to_run *code = &module->assembly->code;
    for (uint32_t function = 0; function < code->functions.count; function++) {
        char buffer[2 * MANAGED_NAME_SIZE];
        struct text name = text_over(buffer, sizeof buffer);
        struct precompiled_range method;
        struct method_origin origin;
        if (ready_to_run_method_of(code, function, &method) && method.index == function)
            printf("%x %s\n", method.start,
                   ready_to_run_name(code, function, &name, &origin) ? name.data : "?");
    }
    modules_free(&modules);
    return 0;
}
