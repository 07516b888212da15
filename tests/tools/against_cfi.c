/* against_cfi FILE: at every instruction of an arm64 library, compares the rules that we read from
 * the code with those that its compiler stated. Prints the counts, and the differences on stderr.
 */
#include "tools/space/module.h"
#include "tools/unwind/cfi.h"
#include "tools/unwind/frame_chain.h"

#include <stdio.h>

enum {
    STEP = 4,
    SCANNED_EVERY = 7 * STEP,
};

struct tally {
    size_t same, different, without_rule;
};

/* A saved register may still be in the register too, or be back there. */
static bool same_place(struct saved ours, struct saved stated)
{
    if (ours.how == SAVED_AT_CFA && stated.how == SAVED_AT_CFA)
        return ours.offset == stated.offset;
    return ours.how != SAVED_LOST;
}

static bool agrees(const struct arch *arch, struct rule ours, struct rule stated)
{
    struct saved address = ours.saved[TRACKED_RETURN_ADDRESS];
    struct saved pointer = ours.saved[TRACKED_FRAME_POINTER];
    if (ours.cfa_register != stated.cfa_register) {
        ours.is_inferred = false;
        ours = rule_by_frame_pointer(arch, ours);
        stated = rule_by_frame_pointer(arch, stated);
    }
    bool same_frame = ours.cfa_register == stated.cfa_register
                          ? ours.cfa_offset == stated.cfa_offset
                          : address.how != stated.saved[TRACKED_RETURN_ADDRESS].how;
    return same_frame && same_place(address, stated.saved[TRACKED_RETURN_ADDRESS]) &&
           same_place(pointer, stated.saved[TRACKED_FRAME_POINTER]);
}

static void judge(const struct arch *arch, struct tally *tally, struct rule ours,
                  struct rule stated, bool follows_call)
{
    /* Behind a call, the link register holds no address of the caller's. */
    bool is_stale = follows_call && stated.saved[TRACKED_RETURN_ADDRESS].how == SAVED_AT_CFA &&
                    ours.saved[TRACKED_RETURN_ADDRESS].how != SAVED_AT_CFA;
    if (ours.type != RULE_STEP || ours.cfa_is_lower_bound)
        tally->without_rule++;
    else if (agrees(arch, ours, stated) && !is_stale)
        tally->same++;
    else
        tally->different++;
}

static void check_function(const struct arch *arch, struct elf_file *file, uint64_t start,
                           uint64_t size, struct tally tallies[2])
{
    struct cursor rest = elf_file_bytes_at(file, start);
    struct cursor code = cursor_slice(&rest, 0, size);
    struct frame_table *table = arch->frame_table_build(code, (struct frame_entry){0});
    for (uint64_t offset = 0; offset < code.size; offset += STEP) {
        struct rule stated = cfi_rule(arch, file, start + offset);
        bool is_padding = memcmp(code.data + offset, "\x1f\x20\x03\xd5", STEP) == 0;
        if (stated.type != RULE_STEP || is_padding)
            continue;
        if (offset == 0 && stated.cfa_offset != 0)
            break; /* the cold part of another function */
        bool follows_call = arch->ends_with_call(cursor_slice(&code, 0, offset));
        size_t before[] = {tallies[0].different, tallies[1].different};
        judge(arch, &tallies[0], arch->frame_table_rule(table, offset), stated, follows_call);
        if (offset % SCANNED_EVERY == 0)
            judge(arch, &tallies[1], arch->epilogue_scan_rule(code, offset), stated, follows_call);
        for (size_t i = 0; i < COUNT_OF(before); i++) {
            if (tallies[i].different != before[i])
                fprintf(stderr, "%s %lx %lx\n", i ? "scan" : "table", start, start + offset);
        }
    }
    free(table);
}

int main(int count, char **arguments)
{
    struct modules modules = {0};
    struct module *module = count == 2 ? modules_get(&modules, arguments[1], NULL, 0) : NULL;
    GElf_Shdr text;
    if (!module || !module_open(module) || !module->elf ||
        !elf_section_named(module->elf->elf, ".text", &text))
        return 1;
    const struct arch *arch = arch_named("aarch64");
    struct tally tallies[2] = {0};
    for (uint64_t address = text.sh_addr, start, size; address < text.sh_addr + text.sh_size;
         address += STEP) {
        if (elf_file_function_at(module->elf, address, &start, &size) && start == address)
            check_function(arch, module->elf, start, size, tallies);
    }
    for (size_t i = 0; i < COUNT_OF(tallies); i++)
        printf("%zu %zu %zu\n", tallies[i].same, tallies[i].different, tallies[i].without_rule);
    modules_free(&modules);
    return 0;
}
