/* search.h: table.search. */
#pragma once

#include "connector/connector.h"

status table_search_run(context *ctx, batch *work, error *err);
