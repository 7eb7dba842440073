/* listen.c: the socket that the hub listens on. */
#include "server/listen.h"

#include <netdb.h>
#include <netinet/in.h>
#include <unistd.h>

void address_format(const struct sockaddr *address, char *into, size_t room_bytes)
{
    socklen_t size_bytes =
        address->sa_family == AF_INET ? sizeof(struct sockaddr_in) : sizeof(struct sockaddr_in6);
    if (getnameinfo(address, size_bytes, into, (socklen_t)room_bytes, NULL, 0, NI_NUMERICHOST))
        into[0] = '\0';
}

static status resolve(arena *mem, const char *written, struct addrinfo **out, error *err)
{
    const char *colon = strrchr(written, ':');
    const char *port = colon ? colon + 1 : written;
    text host = {written, colon ? (size_t)(colon - written) : 0};
    if (text_starts_with(host, TEXT("[")) && text_ends_with(host, TEXT("]")))
        host = text_slice(host, 1, host.len - 1);
    int64_t number = -1;
    if (!text_to_int(text_of(port), &number) || number < 0 || number > UINT16_MAX)
        return error_set(err, STATUS_INVALID,
                         "cannot listen on %s: write a host and a port, as in 127.0.0.1:8080",
                         written);
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM};
    int failure = getaddrinfo(host.len ? text_string(mem, host) : "127.0.0.1", port, &hints, out);
    if (failure)
        return error_set(err, STATUS_INVALID, "cannot listen on %s: %s", written,
                         gai_strerror(failure));
    return STATUS_OK;
}

static void describe(arena *mem, const struct sockaddr_in6 *bound, listener *out)
{
    char host[NI_MAXHOST];
    address_format((const struct sockaddr *)bound, host, sizeof host);
    /* Both families keep the port in the same place. */
    out->address = string_format(mem, bound->sin6_family == AF_INET ? "%s:%d" : "[%s]:%d", host,
                                 ntohs(bound->sin6_port));
    out->is_loopback = text_starts_with(text_of(host), TEXT("127.")) || strcmp(host, "::1") == 0;
}

status listener_open(arena *mem, const char *written, listener *out, error *err)
{
    struct addrinfo *found = NULL;
    TRY(resolve(mem, written, &found, err));
    struct sockaddr_in6 bound = {0};
    int fd = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    bool listens = fd >= 0 &&
                   setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
                   bind(fd, found->ai_addr, found->ai_addrlen) == 0 && listen(fd, SOMAXCONN) == 0 &&
                   getsockname(fd, (struct sockaddr *)&bound, &(socklen_t){sizeof bound}) == 0;
    status outcome = listens ? STATUS_OK : error_system(err, "cannot listen on %s", written);
    freeaddrinfo(found);
    if (outcome != STATUS_OK) {
        if (fd >= 0)
            close(fd);
        return error_append(err, "; choose another address with --listen");
    }
    out->fd = fd;
    describe(mem, &bound, out);
    return STATUS_OK;
}
