/* storage.c: chooses the storage that a path names. */
#include "connector/file/storage.h"

#include "os/file.h"

static const storage *const STORAGES[] = {
    &LOCAL_STORAGE,
};

status location_find(context *ctx, text path, location *out, error *err)
{
    if (path.len == 0 || memchr(path.ptr, '\0', path.len))
        return error_set(err, STATUS_INVALID, "a path cannot be empty or hold a NUL character");
    size_t colon = text_find(path, TEXT("://"));
    text scheme = text_slice(path, 0, colon == TEXT_ABSENT ? 0 : colon + strlen("://"));
    for (size_t i = 0; i < COUNT_OF(STORAGES); i++) {
        if (!text_is(scheme, STORAGES[i]->scheme))
            continue;
        const char *resolved = STORAGES[i]->resolve(ctx, text_string(ctx->mem, path));
        *out = (location){.store = STORAGES[i],
                          .path = resolved,
                          .name = path_within(ctx->services->workspace, resolved)};
        return STATUS_OK;
    }
    return error_set(err, STATUS_INVALID, "files cannot be kept at %.*s; give a path",
                     TEXT_ARGS(scheme));
}
