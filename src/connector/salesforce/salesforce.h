/* salesforce.h: the connector for Salesforce and CRM Analytics. */
#pragma once

#include "connector/connector.h"

extern const connector_spec SALESFORCE_CONNECTOR;
