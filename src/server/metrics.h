/* metrics.h: the hub's figures in Prometheus's text format. */
#pragma once

#include "server/server.h"

status metrics_write(server *s, arena *mem, text *out, error *err);
