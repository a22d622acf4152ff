/* The binary CPU profile of gperftools, in words of either size and byte order. */
#pragma once

#include "formats/stack_builder.h"

bool gperftools_cpu_recognises(Slice bytes);

/* `bytes` must have been recognised. */
bool gperftools_cpu_read(Slice bytes, StackBuilder *builder, GError **error);
