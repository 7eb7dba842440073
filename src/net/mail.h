/* mail.h: sends e-mail by SMTP. Whatever a message's texts hold, they stay in their own place. */
#pragma once

#include "os/clock.h"
#include "value/value.h"

typedef enum mail_security {
    MAIL_STARTTLS, /* Required, never merely tried. */
    MAIL_TLS,
    MAIL_PLAIN
} mail_security;

typedef struct mail_server {
    const char *host;
    int port;
    mail_security security;
    const char *username, *password, *ca_file; /* May be NULL. */
    int64_t timeout_us;
} mail_server;

typedef struct mail_attachment {
    text name, type, content;
} mail_attachment;

/* Addresses are a text or a list of texts: "a@example.com, Bo Li <bo@example.com>". */
typedef struct mail_message {
    value from, to, cc, bcc, reply_to;
    text id; /* Letters, digits and hyphens, unique to the message. */
    text subject, plain, html;
    const mail_attachment *attachments;
    size_t attachment_count;
} mail_message;

/* A message's header lines and its envelope. */
typedef struct mail_heading {
    const char **lines, **recipients;
    size_t line_count, recipient_count;
    const char *sender, *message_id;
} mail_heading;

status mail_heading_make(arena *mem, const mail_message *message, int64_t now_us, mail_heading *out,
                         error *err);

/* Keeps its connection for the next message. One thread at a time may use it. */
typedef struct mailer mailer;

mailer *mailer_make(void);
void mailer_free(mailer *self);

/* STATUS_INVALID: the message was refused. STATUS_CONNECTION, STATUS_CANCELLED: it was not sent.
 * STATUS_IN_DOUBT: all of it went out, and no answer came. With no message, it only signs in. */
status mailer_send(mailer *self, arena *mem, const mail_server *server, const mail_heading *heading,
                   const mail_message *message, const cancel *stop, error *err);
