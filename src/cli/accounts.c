/* accounts.c: `galley user` and `galley token`. They act on the store, with or without a hub. */
#include <pwd.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/prompt.h"
#include "cli/table.h"
#include "server/credentials.h"
#include "value/map.h"

#define ROLE_OPTION(needed)                                                                        \
    {                                                                                              \
        .name = "role", .choices = "viewer|operator|editor|admin", .required = (needed),           \
        .help = "What it may do"                                                                   \
    }

static role role_given(const invocation *call)
{
    return role_find(text_of(cli_option(call, "role")));
}

static status audit(invocation *call, store *db, const char *detail, error *err)
{
    const struct passwd *login = getpwuid(geteuid());
    audit_entry entry = {
        .actor = string_format(call->mem, "shell %s", login ? login->pw_name : "?"),
        .action = string_format(call->mem, "galley %s %s", call->command->name, call->arguments[0]),
        .subject = detail,
        .result = "done",
    };
    return store_audit_add(db, &entry, err);
}

static status finish(invocation *call, store *db, const char *verb, const char *detail, error *err)
{
    TRY(audit(call, db, detail, err));
    if (call->json)
        print_json(MAP_OF(call->mem, {"name", value_string(call->arguments[0])}));
    else
        print(stderr, "%s %s.\n", verb, call->arguments[0]);
    return STATUS_OK;
}

static status ask_password(invocation *call, const char **hash, error *err)
{
    text password;
    TRY(prompt_hidden(call->mem, "Password: ", &password, err));
    if (is_terminal(stdin)) {
        text again;
        TRY(prompt_hidden(call->mem, "Again: ", &again, err));
        if (!text_equal(password, again))
            return error_set(err, STATUS_INVALID, "the two passwords differ; nothing was changed");
    }
    return password_hash(call->mem, password, hash, err);
}

static const char *time_cell(arena *mem, value row, const char *column)
{
    value time = map_get(row, column);
    return time.kind == VALUE_TIME ? show_time(mem, time.time_us) : "never";
}

static void print_accounts(invocation *call, const char *kind, value rows)
{
    arena *mem = call->mem;
    if (call->json) {
        print_json(MAP_OF(mem, {kind, rows}));
        return;
    }
    table shown = TABLE(mem, "Name", "Role", "Made", "Expires");
    for (size_t i = 0; i < list_count(rows); i++) {
        value row = rows.items[i];
        TABLE_ROW(&shown, map_text(row, "name").ptr, map_text(row, "role").ptr,
                  time_cell(mem, row, "created_at"), time_cell(mem, row, "expires_at"));
    }
    if (list_count(rows) > 0)
        table_print(&shown, stdout);
    else
        print(stderr, "There are no %s yet.\n", kind);
}

/* ---- Users. ---- */

static status list_users(invocation *call, error *err)
{
    store *db;
    value users;
    TRY(cli_store_to_read(call, &db, err));
    TRY(store_users_list(db, call->mem, &users, err));
    print_accounts(call, "users", users);
    return STATUS_OK;
}

static status add_user(invocation *call, error *err)
{
    store *db;
    account user = {.name = call->arguments[0], .role = role_given(call)};
    TRY(account_name_check(text_of(user.name), err));
    TRY(cli_store(call, &db, err));
    TRY(ask_password(call, &user.hash, err));
    TRY(store_user_add(db, &user, false, err));
    return finish(call, db, "Added", role_name(user.role), err);
}

static status change_user(invocation *call, error *err)
{
    store *db;
    account user = {.name = call->arguments[0], .role = role_given(call)};
    if (user.role == ROLE_UNSET && !cli_flag(call, "password"))
        return error_set(err, STATUS_INVALID, "give --role, --password or both");
    TRY(cli_store(call, &db, err));
    if (cli_flag(call, "password"))
        TRY(ask_password(call, &user.hash, err));
    TRY(store_user_change(db, &user, err));
    return finish(call, db, "Changed", account_change_text(call->mem, &user), err);
}

static status remove_user(invocation *call, error *err)
{
    store *db;
    TRY(cli_store(call, &db, err));
    TRY(store_user_remove(db, call->arguments[0], err));
    return finish(call, db, "Removed", NULL, err);
}

const command COMMAND_USER_LIST = {
    .name = "user list",
    .summary = "List those who can sign in to the hub",
    .run = list_users,
};

const command COMMAND_USER_ADD = {
    .name = "user add",
    .arguments = "NAME",
    .summary = "Add a user",
    .details = "Asks for the password, or reads it from standard input.",
    .options = (const command_option[]){ROLE_OPTION(true), {0}},
    .run = add_user,
};

const command COMMAND_USER_SET = {
    .name = "user set",
    .arguments = "NAME",
    .summary = "Change a user's role or password",
    .options =
        (const command_option[]){
            ROLE_OPTION(false),
            {.name = "password", .help = "Ask for a new one, or read it from standard input"},
            {0},
        },
    .run = change_user,
};

const command COMMAND_USER_REMOVE = {
    .name = "user remove",
    .arguments = "NAME",
    .summary = "Remove a user, and end their sessions",
    .run = remove_user,
};

/* ---- Tokens. ---- */

static status list_tokens(invocation *call, error *err)
{
    store *db;
    value tokens;
    TRY(cli_store_to_read(call, &db, err));
    TRY(store_tokens_list(db, call->mem, &tokens, err));
    print_accounts(call, "tokens", tokens);
    return STATUS_OK;
}

static status create_token(invocation *call, error *err)
{
    store *db;
    const char *token;
    const char *rank = cli_option(call, "role");
    TRY(cli_store(call, &db, err));
    TRY(token_issue(db, call->mem, text_of(call->arguments[0]), role_given(call),
                    value_string(cli_option(call, "expires-in")), &token, err));
    TRY(audit(call, db, rank, err));
    if (call->json) {
        print_json(MAP_OF(call->mem, {"name", value_string(call->arguments[0])},
                          {"role", value_string(rank)}, {"token", value_string(token)}));
        return STATUS_OK;
    }
    print(stdout, "%s\n", token);
    print(stderr, "It is shown only this once. Send it as `Authorization: Bearer TOKEN`.\n");
    return STATUS_OK;
}

static status revoke_token(invocation *call, error *err)
{
    store *db;
    TRY(cli_store(call, &db, err));
    TRY(store_token_remove(db, call->arguments[0], err));
    return finish(call, db, "Revoked", NULL, err);
}

const command COMMAND_TOKEN_LIST = {
    .name = "token list",
    .summary = "List API tokens",
    .run = list_tokens,
};

const command COMMAND_TOKEN_CREATE = {
    .name = "token create",
    .arguments = "NAME",
    .summary = "Make an API token and print it",
    .options =
        (const command_option[]){
            ROLE_OPTION(true),
            {.name = "expires-in", .placeholder = "DURATION", .help = "Such as 90d; else never"},
            {0},
        },
    .run = create_token,
};

const command COMMAND_TOKEN_REVOKE = {
    .name = "token revoke",
    .arguments = "NAME",
    .summary = "Revoke an API token",
    .run = revoke_token,
};
