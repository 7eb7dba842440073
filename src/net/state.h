/* state.h: the inside of a client, which client.c keeps and send.c uses. */
#pragma once

#include <pthread.h>

#include "net/url.h"
#include "net/wire.h"

struct net_client {
    net_options options; /* Never changed once made. */
    net_rate rate;
    atomic_int faults_in_a_row;

    pthread_mutex_t renewing; /* Held while a token is obtained. Taken before `lock`. */
    pthread_mutex_t lock;     /* Guards the rest. */
    pthread_cond_t wire_returned;
    arena mem;
    const char *base_url; /* Earlier ones stay valid. */
    const char **origins;
    size_t origin_count;
    buf token;
    uint64_t token_serial; /* Counts the tokens obtained. */
    int64_t token_until_us;
    wire **idle;
    size_t idle_count, busy_count;
    size_t busy_max;   /* `concurrency`, or less while the server is crowded. */
    size_t calm_count; /* Fine replies since `busy_max` last changed. */
};

typedef struct credentials {
    const char *base_url;
    text token;
    uint64_t serial;
} credentials;

/* What to send now. Obtains a token if there is none, it is about to expire, or its serial is
 * `refused`: of many threads that were refused the same token, only the first renews it. */
status client_credentials(net_client *client, const net_caller *caller, uint64_t refused,
                          credentials *out, error *err);

bool client_owns_origin(net_client *client, const char *origin);

/* Waits until fewer than `busy_max` are in use. NULL if asked to stop. */
wire *client_take_wire(net_client *client, const cancel *stop);
void client_return_wire(net_client *client, wire *line);

/* Halves the requests that go at once after a crowded reply; a run of fine ones adds one back. */
void client_adapt(net_client *client, net_ruling ruling);
