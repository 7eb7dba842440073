/* reltio.h: the connector to Reltio's master data: entities, relations, exports and events. */
#pragma once

#include "connector/connector.h"

extern const connector_spec RELTIO_CONNECTOR;
