/* Chooses the rates and the sampler of a recording, from --preset and what overrides it. */
#pragma once

#include "cli/arguments.h"
#include "record/record.h"

/* `options` must have the invocation's own values already. */
bool preset_apply(const Invocation *invocation, RecordOptions *options, GError **error);
