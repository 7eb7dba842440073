/* probe.h: tries a connector's actions, for a deep connection test. */
#pragma once

#include "connector/connector.h"

typedef struct probe {
    context *ctx;
    test_report *report;
} probe;

/* Runs the action, reads any stream that it gives, and reports how that went. Null on failure. */
value probe_action(probe *p, const action_spec *action, value inputs);

/* A name that no real record has. */
value probe_name(probe *p);
