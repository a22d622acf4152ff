#include "record/instrument.h"

const Instrument ANNOTATION_INSTRUMENT = {0};
