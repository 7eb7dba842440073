/* hubspot.h: the connector to HubSpot's CRM objects and their associations. */
#pragma once

#include "connector/connector.h"

extern const connector_spec HUBSPOT_CONNECTOR;
