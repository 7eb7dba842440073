/* server.h: the hub's HTTP side: webhooks, the REST API and the set-up page. */
#pragma once

#include "hub/hub.h"

typedef struct server server;

typedef struct server_options {
    const char *listen;             /* "127.0.0.1:8080", "[::1]:0" */
    const char *tls_cert, *tls_key; /* Paths of PEM files; both or neither. */
    int64_t patience_us; /* How long a client may stay idle, or take over headers, body or reply. */
} server_options;

/* Takes the address, so that one in use is found before any job starts. */
status server_open(const server_options *options, server **out, error *err);

const char *server_url(const server *s); /* With the port that was chosen. */
bool server_is_exposed(const server *s); /* Beyond this machine, and without TLS. */

/* While the store has no user, gives the link at which the first is made; else NULL. */
status server_attach(server *s, hub *h, const char **setup_url, error *err);

/* Serves on this thread until `stop`, and then until the requests under way are answered. */
void server_run(server *s, const cancel *stop);

/* Call it after hub_stop, which lets go of the last requests. */
void server_free(server *s);
