/* What the user is told, and how often; and lines for the debug log. */
#pragma once

#include "link/outbox.h"

/* Speaks for one peer, or for the endpoint. */
typedef struct {
  SvOutbox *outbox;
  SvPeer *peer;
  const SvLinkStatus *status;
  struct {
    SvTime last_seen, quiet_until, interval;
  } kinds[SV_NOTICE_KINDS];
} SvNotifier;

/* `peer` and `status` may be NULL. */
void sv_notifier_init(SvNotifier *notifier, SvOutbox *outbox, SvPeer *peer,
                      const SvLinkStatus *status);

/* Notices that others can cause come ever more rarely while they last. */
void sv_notify(SvNotifier *notifier, SvNoticeKind kind, SvTime now, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* An event without data. Returns it. */
SvEvent *sv_announce(SvNotifier *notifier, SvEventKind kind, int stream);

void sv_log_line(SvNotifier *notifier, SvLogLevel level, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
#define SV_LOG(notifier, level, ...)                                                               \
  (G_UNLIKELY((notifier)->outbox->log_level >= SV_LOG_##level)                                     \
       ? sv_log_line(notifier, SV_LOG_##level, __VA_ARGS__)                                        \
       : (void)0)

typedef struct {
  char text[16];
} SvStreamText;

/* " on stream 3". Most users have only stream 0, and never hear of streams. */
SvStreamText sv_on_stream(int stream);
