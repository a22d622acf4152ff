#include "record/instrument.h"

const Instrument ZONE_INSTRUMENT = {0};
