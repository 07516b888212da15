#ifndef TOOLS_BASE_DEMANGLE_H
#define TOOLS_BASE_DEMANGLE_H

/* A symbol as its C++ or Rust source spells it, without a symbol version; the caller frees it. */
char *readable_symbol(const char *symbol);

#endif
