#include "agent/log/replay.h"

static void mark_unloaded(struct image *image, uint64_t id)
{
    for (struct image_module *module = image->modules; module; module = module->earlier) {
        if (module->record.module.id == id)
            module->record.type = JITAGENT_LOG_MODULE_UNLOAD;
    }
}

void replay_begin(struct replay *replay)
{
    *replay = (struct replay){.is_partial = journal_lost_records() > 0};
    journal_view_open(&replay->view);
    for (struct code_record record; journal_view_next(&replay->view, &record);) {
        if (record.type != JITAGENT_LOG_EVENT)
            image_apply(&replay->image, &record);
        if (record.type == JITAGENT_LOG_MODULE_UNLOAD)
            mark_unloaded(&replay->image, record.module.id);
    }
}

void replay_end(struct replay *replay)
{
    image_free(&replay->image);
    journal_view_close(&replay->view);
}
