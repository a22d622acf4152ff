#include "record/instrument.h"

const Instrument POOL_INSTRUMENT = {0};
