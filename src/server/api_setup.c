/* api_setup.c: the page at which the first user is made, since there is no default password.
 *
 * The page is fixed text. Its link holds the code after "#", which reaches no log and no proxy.
 */
#include "connector/hook.h"
#include "server/credentials.h"
#include "server/route.h"

static const char POLICY[] = "default-src 'none'; script-src 'self'; style-src 'self'; "
                             "connect-src 'self'; base-uri 'none'; form-action 'none'; "
                             "frame-ancestors 'none'";

static const char PAGE[] =
    "<!doctype html>\n"
    "<html lang=\"en\">\n"
    "<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<title>Set up Galley</title>\n"
    "<link rel=\"stylesheet\" href=\"setup.css\">\n"
    "<script defer src=\"setup.js\"></script>\n"
    "<h1>Set up Galley</h1>\n"
    "<form method=\"post\">\n"
    "  <p>Make the first user, who is an admin.</p>\n"
    "  <label>Name <input name=\"name\" autocomplete=\"username\" required autofocus></label>\n"
    "  <label>Password, of 12 characters or more\n"
    "    <input name=\"password\" type=\"password\" autocomplete=\"new-password\"\n"
    "      minlength=\"12\" required></label>\n"
    "  <button>Make the user</button>\n"
    "</form>\n"
    "<p role=\"status\"></p>\n";

static const char SCRIPT[] =
    "const form = document.querySelector('form');\n"
    "const notice = document.querySelector('[role=status]');\n"
    "form.addEventListener('submit', async (event) => {\n"
    "  event.preventDefault();\n"
    "  const fields = { ...Object.fromEntries(new FormData(form)), code: location.hash.slice(1) "
    "};\n"
    "  try {\n"
    "    const reply = await fetch('api/v1/setup', {\n"
    "      method: 'POST',\n"
    "      headers: { 'Content-Type': 'application/json' },\n"
    "      body: JSON.stringify(fields),\n"
    "    });\n"
    "    const { name, error } = await reply.json();\n"
    "    form.hidden = reply.ok;\n"
    "    notice.textContent = reply.ok ? `Done: ${name} can sign in.` : error.message;\n"
    "  } catch {\n"
    "    notice.textContent = 'The hub did not answer. Is it running?';\n"
    "  }\n"
    "});\n";

static const char STYLE[] =
    ":root { color-scheme: light dark; font: 1rem/1.5 system-ui, sans-serif; }\n"
    "body { max-width: 24rem; margin: 4rem auto; padding: 0 1rem; }\n"
    "label, input { display: block; box-sizing: border-box; width: 100%; }\n"
    "input, button { margin-bottom: 1rem; padding: 0.5rem 0.75rem; font: inherit; }\n";

static status send_part(api_call *call, const char *content)
{
    call->reply.body = text_of(content);
    call->reply.header.name = "Content-Security-Policy";
    call->reply.header.content = POLICY;
    return STATUS_OK;
}

static status send_page(api_call *call, error *err)
{
    return send_part(call, PAGE);
}

static status send_script(api_call *call, error *err)
{
    return send_part(call, SCRIPT);
}

static status send_style(api_call *call, error *err)
{
    return send_part(call, STYLE);
}

static status make_first_user(api_call *call, error *err)
{
    if (!hook_secret_matches(map_text(call->body, "code"),
                             text_of(call->request->server->setup_code))) {
        call->reply.status = 403;
        return error_set(err, STATUS_INVALID,
                         "this link is not valid; use the one that `galley serve` printed last, "
                         "or run `galley user add`");
    }
    value users;
    TRY(store_users_list(call->db, call->mem, &users, err));
    if (list_count(users) > 0)
        return error_set(err, STATUS_CONFLICT, "this hub has been set up already; sign in");

    text name = map_text(call->body, "name");
    account user = {.name = text_string(call->mem, name), .role = ROLE_ADMIN};
    TRY(account_name_check(name, err));
    TRY(password_hash(call->mem, map_text(call->body, "password"), &user.hash, err));
    TRY(store_user_add(call->db, &user, true, err));
    call->subject = string_format(call->mem, "%s as admin", user.name);
    call->reply.json =
        MAP_OF(call->mem, {"name", value_string(user.name)}, {"role", value_string("admin")});
    return STATUS_OK;
}

const route SETUP_ROUTES[] = {
    {"POST", "/api/v1/setup", ROLE_ANYONE,
     "Make the first user, with the code printed at the start", .handle = make_first_user,
     .status = 201,
     .body =
         (const field_spec[]){
             API_SECRET_FIELD("code", "What follows # in the link."),
             {.name = "name", .type = FIELD_TEXT, .required = true, .help = "The user's name."},
             API_SECRET_FIELD("password", "At least 12 characters."),
             {0},
         }},
    {"GET", "/setup", ROLE_ANYONE, "The set-up page", .handle = send_page,
     .type = "text/html; charset=utf-8"},
    {"GET", "/setup.js", ROLE_ANYONE, "The set-up page's script", .handle = send_script,
     .type = "text/javascript"},
    {"GET", "/setup.css", ROLE_ANYONE, "The set-up page's style", .handle = send_style,
     .type = "text/css"},
    {0},
};
