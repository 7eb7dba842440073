/* postgres_value.h: values from PostgreSQL's text format. */
#pragma once

#include "value/value.h"

/* Copies `written`. A type that has no counterpart, and a value such as NaN, stays text. */
value postgres_value(arena *mem, unsigned type, text written);
