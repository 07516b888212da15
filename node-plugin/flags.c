#include "node-plugin/flags.h"

#include "node-plugin/v8.h"

void flags_set(void)
{
    v8.set_flags("--interpreted-frames-native-stack");
}
