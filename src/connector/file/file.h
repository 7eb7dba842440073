/* file.h: the file connector and its actions. */
#pragma once

#include "connector/connector.h"

extern const connector_spec FILE_CONNECTOR;

extern const action_spec FILE_READ, FILE_WRITE;
