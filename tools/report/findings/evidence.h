/* What findings are made of: how much of a view something accounts for, and who is behind it. */
#ifndef TOOLS_REPORT_FINDINGS_EVIDENCE_H
#define TOOLS_REPORT_FINDINGS_EVIDENCE_H

#include "common/runtimes.h"
#include "tools/report/view.h"

/* Some of the samples of one event. */
struct evidence {
    uint64_t weight;
    uint64_t *by_stack; /* for each node of the profile's; NULL if there are none */
};

/* All of a view that may not have been recorded. */
struct evidence evidence_of_view(const struct view *view, enum profile_view kind);

/* The samples of that view with a frame of such work on their stack. */
struct evidence evidence_of_work(const struct view *view, enum profile_view kind,
                                 enum runtime_work work);

/* Each returns a text for the caller to free, or NULL if there is nobody to name. */

/* "62% in Shop.Cart.Add() at Cart.cs:12": the heaviest own method. It uses the evidence up. */
char *evidence_blame(const struct profile *profile, struct evidence *evidence);

/* The heaviest type, in a view whose leaves are types. */
char *evidence_type(const struct profile *profile, const struct evidence *evidence);

void evidence_free(struct evidence *evidence);

#endif
