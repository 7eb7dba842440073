/* registry.c: the connectors that are built in. */
#include "connector/connector.h"

const connector_spec *const *connectors_built_in(void)
{
    static const connector_spec *const ALL[] = {
        NULL,
    };
    return ALL;
}
