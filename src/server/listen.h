/* listen.h: the socket that the hub listens on. */
#pragma once

#include <sys/socket.h>

#include "base/text.h"

typedef struct listener {
    int fd;
    const char *address; /* "127.0.0.1:8080", with the port that was chosen. */
    bool is_loopback;
} listener;

/* `written` is HOST:PORT, or a port alone for loopback. */
status listener_open(arena *mem, const char *written, listener *out, error *err);

/* The host alone, in numbers. */
void address_format(const struct sockaddr *address, char *into, size_t room_bytes);
