/* timestamp.h: times as databases write them. */
#pragma once

#include "value/value.h"

/* "2024-12-31", or that with a time after a space or a T, and perhaps a zone. Without one, UTC. */
bool timestamp_parse(text written, value *out);
