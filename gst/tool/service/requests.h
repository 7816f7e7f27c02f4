/* Reads the lines of the control socket's protocol, version 1. */
#pragma once

#include <glib.h>

#define SV_CONTROL_VERSION 1

/* FALSE, with a clause, in a build that cannot read JSON. */
gboolean sv_requests_can_be_read(GError **error);

/* {"command": "gain", "arguments": ["Bob", -6]} gives "gain", "Bob", "-6". */
GStrv sv_request_parse(const char *line, gsize size, GError **error);

/* FALSE, with the reason that it gives, if the line is a refusal. */
gboolean sv_reply_check(const char *line, GError **error);
