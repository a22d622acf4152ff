#include "record/instrument.h"

const Instrument COLLECTOR_INSTRUMENT = {0};
