/* What a page knows of requests: the table of endpoints, the slowest requests of each, and whom
 * each sample worked for. tools/report/html/viewer/requests.js shows it. */
#ifndef TOOLS_REPORT_HTML_REQUESTS_H
#define TOOLS_REPORT_HTML_REQUESTS_H

#include "tools/report/html/pack.h"
#include "tools/report/view.h"

struct page_owner {
    uint32_t endpoint; /* among the pack's strings */
    uint32_t request;  /* from 1, among the slowest; or 0 */
};

struct page_requests {
    struct pack *pack;
    const struct profile *profile;
    struct strings slowest_ids;
    struct page_owner *owners; /* by set of labels; NULL in a profile without endpoints */
};

/* Adds "requests" to the head, if the profile has endpoints. `process_is_chosen` has a flag for
 * each. */
void page_requests_add(struct page_requests *requests, struct pack *pack,
                       const struct profile *profile, const bool *process_is_chosen);
void page_requests_free(struct page_requests *requests);

struct page_owner page_requests_owner(struct page_requests *requests, uint32_t labels);

#endif
