/* digest.h: what a cached result depends on, as hashes: values, and the local files it read. */
#pragma once

#include <pthread.h>
#include <sodium.h>

#include "base/dict.h"
#include "connector/context.h"

typedef struct digest {
    crypto_generichash_state state;
    buf encoded;
} digest;

void digest_begin(digest *d);
void digest_add(digest *d, value v);
text digest_end(digest *d, arena *mem);

/* A file's content, a folder's names, or the absence of either, at one time. */
typedef struct file_version {
    text path, hash;
    bool is_listed;      /* Only its size and time of change count. */
    text stamp;          /* Its size and times, by which it is known again without reading. */
    uint64_t last_trace; /* For call_cache.c, which lists each once. */
} file_version;

/* The versions that a job has seen; they last as long as it does. Any thread may use it. */
typedef struct file_versions {
    pthread_mutex_t lock;
    arena mem;
    dict read, listed; /* By path. */
} file_versions;

file_version *file_version_now(file_versions *known, const char *path, bool is_listed);

/* Gathers what an action reads. Give `&seen.witness` to its context. */
typedef struct files_seen {
    read_witness witness;
    file_versions *known;
    arena *mem;
    file_version **files;
    size_t count;
} files_seen;

files_seen files_seen_make(file_versions *known, arena *mem);
