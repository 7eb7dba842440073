/* email.h: the smtp connector, whose action is email.send. */
#pragma once

#include "connector/connector.h"

extern const connector_spec EMAIL_CONNECTOR;
