/* json.h: the connector for JSON text that a recipe has in hand. */
#pragma once

#include "connector/connector.h"

extern const connector_spec JSON_CONNECTOR;
