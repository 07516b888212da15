#include "tools/bpf/kernel_types.h"

#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <limits.h>
#include <string.h>

/* Also within members that have no name. -1 if there is none. */
static int offset_in(const struct btf *types, uint32_t id, const char *name)
{
    const struct btf_type *type = btf__type_by_id(types, id);
    for (uint32_t i = 0; type && btf_is_composite(type) && i < btf_vlen(type); i++) {
        const struct btf_member *member = &btf_members(type)[i];
        int inner = !member->name_off ? offset_in(types, member->type, name)
                    : strcmp(btf__name_by_offset(types, member->name_off), name) == 0 ? 0
                                                                                      : -1;
        if (inner >= 0)
            return (int)(btf_member_bit_offset(type, i) / CHAR_BIT) + inner;
    }
    return -1;
}

bool kernel_members_find(struct kernel_member *members, size_t count)
{
    libbpf_set_print(NULL);
    struct btf *types = btf__parse_raw("/sys/kernel/btf/vmlinux");
    bool has_all = types != NULL;
    for (size_t i = 0; has_all && i < count; i++) {
        int id = btf__find_by_name_kind(types, members[i].structure, BTF_KIND_STRUCT);
        members[i].offset = id > 0 ? offset_in(types, (uint32_t)id, members[i].name) : -1;
        has_all = members[i].offset >= 0;
    }
    btf__free(types);
    return has_all;
}
