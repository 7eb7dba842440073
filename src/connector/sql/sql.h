/* sql.h: the sql connector, which runs a statement over files, streams and lists. */
#pragma once

#include "connector/connector.h"

extern const connector_spec SQL_CONNECTOR;
