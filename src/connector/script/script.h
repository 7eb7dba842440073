/* script.h: runs JavaScript, Python or Ruby for each record, in a sandbox. */
#pragma once

#include "connector/connector.h"

extern const connector_spec SCRIPT_CONNECTOR;
