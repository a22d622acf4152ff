/* Finds D's runtime in the files of a process that has no agent to do so. */
#pragma once

#include "channel/collectors.h"
#include "record/address_space.h"

/* Fills in `access` and `counters`. False if there is no such runtime. */
bool druntime_search(const AddressSpace *space, ChannelCollector *description);
