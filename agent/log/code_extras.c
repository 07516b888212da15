#include "agent/log/code_extras.h"

enum {
    /* With the most code, offsets and lines, a record still stays below JITAGENT_LOG_MAX_RECORD. */
    LARGEST_TABLE = 4 << 20,
};

static uint32_t table_size(const void *items, uint64_t count, size_t item_size)
{
    return items && count <= LARGEST_TABLE / item_size ? (uint32_t)(count * item_size) : 0;
}

static uint32_t functions_size(const struct jitagent_code *code)
{
    size_t size = 0;
    for (uint32_t i = 0; code->functions && i < code->function_count && size <= LARGEST_TABLE; i++)
        size += log_string_size(code->functions[i].name) + log_string_size(code->functions[i].file);
    return table_size(code->functions, size, 1);
}

uint32_t code_extras_plan(const struct jitagent_code *code, struct extras_plan *plan)
{
    *plan = (struct extras_plan){{
        [EXTRA_FUNCTIONS] = functions_size(code),
        [EXTRA_FRAMES] = table_size(code->frames, code->frame_count, sizeof *code->frames),
        [EXTRA_SPANS] = table_size(code->spans, code->span_count, sizeof *code->spans),
        [EXTRA_UNWIND_RULES] =
            table_size(code->unwind_rules, code->unwind_rule_count, sizeof *code->unwind_rules),
        [EXTRA_EH_FRAME] = table_size(code->eh_frame, code->eh_frame_size, 1),
        [EXTRA_INTERPRETER] = table_size(code->interpreter, 1, sizeof *code->interpreter),
        [EXTRA_DEFINITIONS] =
            table_size(code->definitions, code->function_count, sizeof *code->definitions),
    }};
    uint32_t *sizes = plan->sizes;
    if (!sizes[EXTRA_FUNCTIONS] || !sizes[EXTRA_FRAMES] || !sizes[EXTRA_SPANS] ||
        (code->definitions && !sizes[EXTRA_DEFINITIONS]))
        sizes[EXTRA_DEFINITIONS] = sizes[EXTRA_FRAMES] = sizes[EXTRA_SPANS] = 0;
    if (sizes[EXTRA_EH_FRAME])
        sizes[EXTRA_EH_FRAME] += sizeof code->eh_frame_address;
    uint32_t total = 0;
    for (size_t tag = 0; tag < EXTRA_TAG_COUNT; tag++)
        total += sizes[tag] ? 2 * sizeof(uint32_t) + sizes[tag] : 0;
    return total;
}

static bool begin_table(struct log_draft *draft, const struct extras_plan *plan, enum extra_tag tag)
{
    const uint32_t head[] = {tag, plan->sizes[tag]};
    if (plan->sizes[tag])
        log_draft_add(draft, head, sizeof head);
    return plan->sizes[tag] != 0;
}

static void add_table(struct log_draft *draft, const struct extras_plan *plan, enum extra_tag tag,
                      const void *items)
{
    if (begin_table(draft, plan, tag))
        log_draft_add(draft, items, plan->sizes[tag]);
}

void code_extras_write(struct log_draft *draft, const struct jitagent_code *code,
                       const struct extras_plan *plan)
{
    if (begin_table(draft, plan, EXTRA_FUNCTIONS)) {
        for (uint32_t i = 0; i < code->function_count; i++) {
            log_draft_add_string(draft, code->functions[i].name);
            log_draft_add_string(draft, code->functions[i].file);
        }
    }
    add_table(draft, plan, EXTRA_FRAMES, code->frames);
    add_table(draft, plan, EXTRA_DEFINITIONS, code->definitions);
    add_table(draft, plan, EXTRA_SPANS, code->spans);
    add_table(draft, plan, EXTRA_UNWIND_RULES, code->unwind_rules);
    add_table(draft, plan, EXTRA_INTERPRETER, code->interpreter);
    if (begin_table(draft, plan, EXTRA_EH_FRAME)) {
        uint64_t address =
            code->eh_frame_address ? code->eh_frame_address : (uintptr_t)code->eh_frame;
        log_draft_add(draft, &address, sizeof address);
        log_draft_add(draft, code->eh_frame, code->eh_frame_size);
    }
}
