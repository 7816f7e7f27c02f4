/* The control socket's client. */
#include <errno.h>
#include <glib-unix.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tool/command.h"
#include "tool/json.h"
#include "tool/service/control.h"
#include "tool/service/requests.h"

enum { PATIENCE_SECONDS = 5 };

extern const SvCommand sv_ctl_command;

static char *make_request(char **words) {
  g_autoptr(GstStructure) request =
      gst_structure_new("request", "version", G_TYPE_INT, SV_CONTROL_VERSION, "command",
                        G_TYPE_STRING, words[0], NULL);
  GValue arguments = G_VALUE_INIT;
  g_value_init(&arguments, GST_TYPE_ARRAY);
  for (char **word = words + 1; *word; word++) {
    GValue argument = G_VALUE_INIT;
    g_value_set_string(g_value_init(&argument, G_TYPE_STRING), *word);
    gst_value_array_append_and_take_value(&arguments, &argument);
  }
  gst_structure_take_value(request, "arguments", &arguments);
  g_autofree char *json = sv_json_of(request);
  return g_strconcat(json, "\n", NULL);
}

static SvExit print_answers(FILE *answers, const char *path, const char *command) {
  gboolean watches = g_str_equal(command, "watch"), answered = FALSE;
  g_autoptr(GError) error = NULL;
  g_autofree char *line = NULL;
  size_t room = 0;
  while ((watches || !answered) && getline(&line, &room, answers) > 0) {
    answered = TRUE;
    if (!sv_reply_check(line, &error)) {
      sv_complain("%s", error->message);
      return SV_EXIT_FAILED;
    }
    if ((watches || g_str_equal(command, "status")) &&
        (fputs(line, stdout) < 0 || fflush(stdout) != 0))
      return SV_EXIT_FAILED;
  }
  if (answered && !ferror(answers))
    return SV_EXIT_OK;
  sv_complain("the program at %s does not answer.", path);
  return SV_EXIT_NO_PEER;
}

static SvExit run(int argc, char **argv) {
  g_autoptr(GError) error = NULL;
  if (!sv_command_parse(&sv_ctl_command, NULL, &argc, &argv, 2, -1))
    return SV_EXIT_USAGE;
  if (!sv_requests_can_be_read(&error)) {
    sv_complain("%s.", error->message);
    return SV_EXIT_FAILED;
  }
  int socket = sv_control_socket_connect(argv[1], SOCK_NONBLOCK);
  if (socket < 0) {
    sv_complain("cannot reach %s: %s. Is a program running with --control %s, as this user?",
                argv[1], g_strerror(errno), argv[1]);
    return SV_EXIT_NO_PEER;
  }
  g_unix_set_fd_nonblocking(socket, FALSE, NULL);
  setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = PATIENCE_SECONDS},
             sizeof(struct timeval));
  sv_start_gstreamer_bare();
  g_autofree char *request = make_request(argv + 2);
  send(socket, request, strlen(request), MSG_NOSIGNAL);
  FILE *answers = fdopen(socket, "r");
  SvExit exit = print_answers(answers, argv[1], argv[2]);
  fclose(answers);
  return exit;
}

const SvCommand sv_ctl_command = {
    .name = "ctl",
    .arguments = "PATH COMMAND [ARGUMENT...]",
    .summary = "Ask or tell a running call, hub or relay something, on its --control socket",
    .example = "securevoice ctl door.sock status\n"
               "  securevoice ctl door.sock watch\n"
               "  securevoice ctl door.sock mute      (or unmute, answer, confirm, hang-up)\n"
               "  securevoice ctl hub.sock kick Camera2\n"
               "  securevoice ctl hub.sock gain Camera2 -6",
    .options_first = TRUE,
    .run = run,
};
