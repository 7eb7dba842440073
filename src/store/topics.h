/* topics.h: for each topic of an environment, its recent messages, numbered from 1. */
#pragma once

#include "connector/context.h"
#include "store/store.h"

/* One durable transaction. A parcel whose `once` the topic has seen is left out. Messages that
 * have expired go. */
status store_topic_publish(store *db, const char *environment, const char *topic,
                           const parcel *messages, size_t count, error *err);

status store_topic_read(store *db, arena *mem, const char *environment, const char *topic,
                        int64_t after, topic_page *out, error *err);
