#include "agent/sinks/moved_code.h"

#include "agent/log/journal.h"
#include "common/image/image.h"

static struct {
    struct journal_view view;
    struct image image; /* points into the journal */
} known;

bool moved_code_describe(const void *address, size_t size, struct jitagent_code *code)
{
    if (!journal_view_resume(&known.view))
        image_free(&known.image);
    for (struct code_record record; journal_view_next(&known.view, &record);) {
        if (record.type != JITAGENT_LOG_EVENT)
            image_apply(&known.image, &record);
    }
    journal_view_close(&known.view);
    const struct image_method *method = image_find(&known.image, (uintptr_t)address);
    if (!method || method->freed || image_method_start(method) != (uintptr_t)address)
        return false;
    *code = (struct jitagent_code){
        .struct_size = sizeof *code,
        .address = address,
        .size = size,
        .name = method->record.name,
        .tier = method->record.tier,
        .kind = method->record.code.kind,
    };
    return true;
}
