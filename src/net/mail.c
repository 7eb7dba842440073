/* mail.c: drives libcurl through one SMTP exchange, and tells from its replies what became of it.
 */
#include "net/mail.h"

#include <curl/curl.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/encoding.h"
#include "net/wire.h"

enum {
    REPLY_BYTES = 300,
    IDLE_MAX_S = 2,
    NAME_BYTES_MAX = 255,
    SMTP_SEND_DATA = 354,
    SMTP_REFUSED = 500,
    SMTP_SIGN_IN_FIRST = 530,
    SMTP_LAST_SIGN_IN_REPLY = 538,
};

struct mailer {
    CURL *easy;
};

typedef struct dialogue {
    const cancel *stop;
    bool is_sending; /* The server has asked for the message... */
    int verdict;     /* ...and this is its first reply since, or else its first refusal. */
    char said[REPLY_BYTES];
    char detail[CURL_ERROR_SIZE];
} dialogue;

mailer *mailer_make(void)
{
    wire_start_library();
    mailer *self = heap_zeroed(sizeof *self);
    self->easy = curl_easy_init();
    if (!self->easy)
        abort();
    return self;
}

void mailer_free(mailer *self)
{
    curl_easy_cleanup(self->easy);
    free(self);
}

static size_t hear_reply(const char *bytes, size_t size, size_t count, void *argument)
{
    dialogue *talk = argument;
    text line = text_trim((text){bytes, size * count});
    int64_t code = 0;
    if (talk->verdict || !text_to_int(text_clip(line, 3), &code))
        return size * count;
    if (talk->is_sending || code > SMTP_SEND_DATA) {
        talk->verdict = (int)code;
        line = text_clip(line, REPLY_BYTES - 1);
        (void)snprintf(talk->said, sizeof talk->said, "%.*s", (int)text_utf8_prefix(line),
                       line.ptr);
    }
    talk->is_sending = talk->is_sending || code == SMTP_SEND_DATA;
    return size * count;
}

static size_t discard(const char *bytes, size_t size, size_t count, void *unused)
{
    return size * count;
}

/* A message that is on its way is left to finish. */
static int should_stop(void *argument, curl_off_t a, curl_off_t b, curl_off_t c, curl_off_t d)
{
    const dialogue *talk = argument;
    return !talk->is_sending && cancel_requested(talk->stop);
}

static void set_server(CURL *easy, arena *mem, const mail_server *server, dialogue *talk)
{
    long timeout_s = (long)((server->timeout_us + SECOND_US - 1) / SECOND_US);
    curl_easy_reset(easy);
    curl_easy_setopt(easy, CURLOPT_URL,
                     string_format(mem, "%s://%s:%d",
                                   server->security == MAIL_TLS ? "smtps" : "smtp", server->host,
                                   server->port));
    curl_easy_setopt(easy, CURLOPT_USE_SSL,
                     (long)(server->security == MAIL_PLAIN ? CURLUSESSL_NONE : CURLUSESSL_ALL));
    if (server->ca_file)
        curl_easy_setopt(easy, CURLOPT_CAINFO, server->ca_file);
    curl_easy_setopt(easy, CURLOPT_USERNAME, server->username);
    curl_easy_setopt(easy, CURLOPT_PASSWORD, server->password);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_MAXAGE_CONN, (long)IDLE_MAX_S);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT, timeout_s);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, talk->detail);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, hear_reply);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, talk);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, discard);
    curl_easy_setopt(easy, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(easy, CURLOPT_XFERINFOFUNCTION, should_stop);
    curl_easy_setopt(easy, CURLOPT_XFERINFODATA, talk);
}

static struct curl_slist *list_of(const char *const *lines, size_t count)
{
    struct curl_slist *list = NULL;
    for (size_t i = 0; i < count; i++)
        if (!(list = curl_slist_append(list, lines[i])))
            abort();
    return list;
}

/* Base64 keeps every byte, and leaves no line that a server could take for the message's end. */
static curl_mimepart *add_part(curl_mime *parts, text content, const char *type)
{
    curl_mimepart *part = curl_mime_addpart(parts);
    if (!part || curl_mime_data(part, content.len ? content.ptr : "", content.len) != CURLE_OK)
        abort();
    curl_mime_encoder(part, "base64");
    curl_mime_type(part, type);
    return part;
}

static void add_words(CURL *easy, curl_mime *parts, const mail_message *message)
{
    bool has_both = message->plain.len && message->html.len;
    curl_mime *words = has_both ? curl_mime_init(easy) : parts;
    if (message->plain.len || !message->html.len)
        add_part(words, message->plain, "text/plain; charset=utf-8");
    if (message->html.len)
        add_part(words, message->html, "text/html; charset=utf-8");
    if (has_both) {
        curl_mimepart *either = curl_mime_addpart(parts);
        curl_mime_subparts(either, words);
        curl_mime_type(either, "multipart/alternative");
    }
}

static void add_attachment(arena *mem, curl_mime *parts, const mail_attachment *file)
{
    curl_mimepart *part =
        add_part(parts, file->content, file->type.len ? text_string(mem, file->type) : NULL);
    text name = text_clip(file->name, NAME_BYTES_MAX);
    text escaped = percent_encode(mem, name);
    curl_mime_filename(part, escaped.ptr); /* For libcurl to tell the type by. */
    const char *line = string_format(mem,
                                     escaped.len == name.len
                                         ? "Content-Disposition: attachment; filename=\"%s\""
                                         : "Content-Disposition: attachment; filename*=UTF-8''%s",
                                     escaped.ptr);
    curl_mime_headers(part, list_of(&line, 1), 1);
}

static status check_types(const mail_message *message, error *err)
{
    for (size_t i = 0; i < message->attachment_count; i++) {
        text type = message->attachments[i].type;
        for (size_t k = 0; k < type.len; k++)
            if (k > NAME_BYTES_MAX || (unsigned char)type.ptr[k] < ' ' ||
                (unsigned char)type.ptr[k] > '~')
                return error_set(err, STATUS_INVALID,
                                 "the `type` of attachment %zu must be a media type such as "
                                 "text/csv",
                                 i + 1);
    }
    return STATUS_OK;
}

static status judge(const mail_server *server, const dialogue *talk, CURLcode code, error *err)
{
    if (code == CURLE_OK)
        return STATUS_OK;
    const char *cause = talk->detail[0] ? talk->detail : curl_easy_strerror(code);
    if (talk->is_sending && !talk->verdict)
        return error_set(err, STATUS_IN_DOUBT, "%s did not say whether it took the message: %s",
                         server->host, cause);
    if (code == CURLE_ABORTED_BY_CALLBACK)
        return error_set(err, STATUS_CANCELLED, "interrupted");
    bool wants_sign_in =
        talk->verdict >= SMTP_SIGN_IN_FIRST && talk->verdict <= SMTP_LAST_SIGN_IN_REPLY;
    if (code == CURLE_LOGIN_DENIED || wants_sign_in)
        return error_set(err, STATUS_CONNECTION,
                         "%s refused the sign-in; check the connection's `username` and `password`",
                         server->host);
    if (talk->verdict >= SMTP_REFUSED && (talk->is_sending || code == CURLE_SEND_ERROR)) {
        error_format(err, STATUS_INVALID, "%s refused the message: %s", server->host, talk->said);
        error_code(err, "refused");
        return STATUS_INVALID;
    }
    return error_set(err, STATUS_CONNECTION, "cannot send e-mail through %s:%d: %s", server->host,
                     server->port, talk->verdict ? talk->said : cause);
}

static CURLcode transfer(CURL *easy, arena *mem, const mail_heading *heading,
                         const mail_message *message)
{
    struct curl_slist *lines = list_of(heading->lines, heading->line_count);
    struct curl_slist *recipients = list_of(heading->recipients, heading->recipient_count);
    curl_mime *parts = curl_mime_init(easy);
    add_words(easy, parts, message);
    for (size_t i = 0; i < message->attachment_count; i++)
        add_attachment(mem, parts, &message->attachments[i]);
    curl_easy_setopt(easy, CURLOPT_MAIL_FROM, heading->sender);
    curl_easy_setopt(easy, CURLOPT_MAIL_RCPT, recipients);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, lines);
    curl_easy_setopt(easy, CURLOPT_MIMEPOST, parts);
    CURLcode code = curl_easy_perform(easy);
    curl_easy_setopt(easy, CURLOPT_MIMEPOST, NULL);
    curl_mime_free(parts);
    curl_slist_free_all(recipients);
    curl_slist_free_all(lines);
    return code;
}

status mailer_send(mailer *self, arena *mem, const mail_server *server, const mail_heading *heading,
                   const mail_message *message, const cancel *stop, error *err)
{
    dialogue talk = {.stop = stop};
    if (message)
        TRY(check_types(message, err));
    set_server(self->easy, mem, server, &talk);
    curl_easy_setopt(self->easy, CURLOPT_CUSTOMREQUEST, message ? NULL : "NOOP");
    CURLcode code =
        message ? transfer(self->easy, mem, heading, message) : curl_easy_perform(self->easy);
    curl_easy_reset(self->easy); /* Closing the connection later must not reach `talk`. */
    return judge(server, &talk, code, err);
}
