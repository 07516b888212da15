/* The one V8 flag that the plugin sets, where the program's own options allow it. */
#ifndef NODE_PLUGIN_FLAGS_H
#define NODE_PLUGIN_FLAGS_H

/* Call it before Node reads its options, so that those have the last word. */
void flags_set(void);

#endif
