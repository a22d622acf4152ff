#include "record/instrument.h"

const Instrument SCRIPT_INSTRUMENT = {0};
