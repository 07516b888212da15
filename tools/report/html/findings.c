#include "tools/report/html/findings.h"

#include "tools/report/findings/findings.h"

static void find_in_cpu_time(struct findings *findings, const struct view *view)
{
    struct report_options options = *view->options;
    if (options.view == VIEW_CPU && !options.event) {
        findings_find(findings, view);
        return;
    }
    options.view = VIEW_CPU;
    options.event = NULL;
    struct view of_cpu;
    if (!view_build(&of_cpu, view->profile, &options, view->error))
        return;
    findings_find(findings, &of_cpu);
    view_free(&of_cpu);
}

void pack_add_findings(struct pack *pack, const struct view *view)
{
    struct findings findings = {0};
    find_in_cpu_time(&findings, view);
    json_array(&pack->head, "findings");
    vector_each (finding, &findings.list) {
        json_object(&pack->head, NULL);
        pack_write_text(pack, "title", finding->title);
        pack_write_lines(pack, "evidence", finding->evidence);
        pack_write_text(pack, "command", finding->command);
        json_end(&pack->head);
    }
    json_end(&pack->head);
    findings_free(&findings);
}
