/* The list of event groups that --events takes. */
#ifndef TOOLS_FORMATS_EVENT_LIST_H
#define TOOLS_FORMATS_EVENT_LIST_H

/* NULL if every word is a group; otherwise the error, for the caller to free. */
char *event_list_check(const char *list);

/* The set of groups in a list that has passed that check. */
unsigned event_list_groups(const char *list);

#endif
