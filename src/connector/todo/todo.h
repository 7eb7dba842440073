/* todo.h: the step that an importer leaves where it could not translate. */
#pragma once

#include "connector/connector.h"

extern const connector_spec TODO_CONNECTOR;
