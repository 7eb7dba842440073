/* events.h: the trigger that has no source of its own. */
#pragma once

#include "connector/connector.h"

extern const connector_spec EVENTS_CONNECTOR;
