/* validate.h: the step that checks a record against rules. */
#pragma once

#include "connector/connector.h"

extern const connector_spec VALIDATE_CONNECTOR;
