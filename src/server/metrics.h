/* A recording's totals in the text format of Prometheus. docs/scraping.md lists them. */
#pragma once

#include "live/follower.h"

#define METRICS_TYPE "text/plain; version=0.0.4; charset=utf-8"

GBytes *metrics_text(const FollowerState *state);
