/* mariadb.h: the driver for MariaDB and MySQL. Parameters are written ?. The session's zone is UTC,
 * and its mode is strict, so that the server refuses what it would otherwise cut to fit. */
#pragma once

#include "db/sql.h"

typedef struct mariadb_options {
    const char *host, *user, *password, *database;
    unsigned port;
    bool tls;            /* Required, with the certificate verified. */
    const char *ca_file; /* NULL for the system's authorities. */
    int64_t timeout_us;  /* How long the server may stay silent. */
} mariadb_options;

/* Fills the first five from mysql://user:password@host:port/database. */
status mariadb_parse_url(arena *mem, const char *url, mariadb_options *out, error *err);

status mariadb_open(const mariadb_options *options, sql_session **out, error *err);
