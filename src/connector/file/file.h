/* file.h: the file connector and its actions. */
#pragma once

#include "connector/connector.h"

extern const connector_spec FILE_CONNECTOR;

/* The same formats, for text that a recipe has in hand. */
extern const connector_spec CSV_CONNECTOR, XML_CONNECTOR;

extern const action_spec FILE_READ, FILE_WRITE, FILE_LIST, FILE_COPY, FILE_MOVE, FILE_DELETE,
    FILE_NEW;
