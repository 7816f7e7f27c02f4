#include "link/notice.h"

#include "core/limits.h"

static const struct {
  const char *event, *reason;
  bool warning, limited;
} kinds[SV_NOTICE_KINDS] = {
    [SV_NOTICE_WAITING] = {"waiting", "start", false, false},
    [SV_NOTICE_SECURED] = {"secured", "handshake", false, false},
    [SV_NOTICE_RINGING] = {"ringing", "ringing", false, false},
    [SV_NOTICE_ANSWERED] = {"secured", "answered", false, false},
    [SV_NOTICE_INTERRUPTED] = {"interrupted", "silence", true, false},
    [SV_NOTICE_RESUMED] = {"secured", "resumed", false, false},
    [SV_NOTICE_MOVED] = {"moved", "new-address", false, true},
    [SV_NOTICE_HANG_UP] = {"hang-up", "hang-up", false, false},
    [SV_NOTICE_PEER_LEFT] = {"waiting", "peer-left", false, false},
    [SV_NOTICE_LOST] = {"lost", "timeout", true, false},
    [SV_NOTICE_REVOKED] = {"waiting", "revoked", true, false},
    [SV_NOTICE_KICKED] = {"waiting", "kicked", true, false},
    [SV_NOTICE_REPLACED] = {"waiting", "replaced", true, false},
    [SV_NOTICE_NO_ANSWER] = {"waiting", "no-answer", true, true},
    [SV_NOTICE_STALLED] = {"waiting", "handshake-stalled", true, true},
    [SV_NOTICE_UNKNOWN_HOST] = {"waiting", "unknown-host", true, true},
    [SV_NOTICE_CANNOT_SEND] = {"trouble", "cannot-send", true, true},
    [SV_NOTICE_WRONG_KEY] = {"refused", "wrong-key", true, true},
    [SV_NOTICE_OTHER_VERSION] = {"refused", "other-version", true, true},
    [SV_NOTICE_OTHER_KEYING] = {"refused", "other-keying", true, true},
    [SV_NOTICE_OWN_MESSAGE] = {"refused", "own-message", true, true},
    [SV_NOTICE_BUSY] = {"refused", "busy", true, true},
    [SV_NOTICE_FULL] = {"refused", "full", true, true},
    [SV_NOTICE_BARRED] = {"refused", "barred", true, true},
    [SV_NOTICE_SECOND_CALLER] = {"refused", "second-caller", true, true},
    [SV_NOTICE_NOT_AUTHORIZED] = {"refused", "not-authorized", true, true},
    [SV_NOTICE_OTHER_CALLEE] = {"refused", "other-callee", true, true},
    [SV_NOTICE_BAD_SIGNATURE] = {"refused", "bad-signature", true, true},
    [SV_NOTICE_OTHER_PEER] = {"refused", "other-peer", true, true},
    [SV_NOTICE_NOT_POST_QUANTUM] = {"refused", "not-post-quantum", true, true},
    [SV_NOTICE_THROTTLED] = {"refused", "too-many-guesses", true, true},
    [SV_NOTICE_OTHER_CIPHER] = {"refused", "other-cipher", true, true},
    [SV_NOTICE_NO_MEDIA] = {"trouble", "no-media", true, true},
    [SV_NOTICE_REKEY_STALLED] = {"trouble", "rekey-stalled", true, true},
    [SV_NOTICE_PATH_TOO_THIN] = {"trouble", "path-too-thin", true, true},
    [SV_NOTICE_BAD_FILE] = {"trouble", "bad-file", true, true},
    [SV_NOTICE_CELL_OVERFLOW] = {"trouble", "masquerade-overflow", true, true},
    [SV_NOTICE_PATH_UP] = {"path", "path-up", false, false},
    [SV_NOTICE_PATH_DOWN] = {"path", "path-down", true, false},
    [SV_NOTICE_NO_NETWORK] = {"trouble", "no-network", true, false},
    [SV_NOTICE_NETWORK_BACK] = {"path", "network-back", false, false},
    [SV_NOTICE_RELAY_JOINED] = {"path", "relay-joined", false, false},
    [SV_NOTICE_RELAY_DOWN] = {"trouble", "relay-down", true, true},
    [SV_NOTICE_WRONG_RELAY_KEY] = {"refused", "wrong-relay-key", true, true},
    [SV_NOTICE_UNKNOWN_NAME] = {"waiting", "unknown-name", true, true},
    [SV_NOTICE_RELAY_FULL] = {"refused", "relay-full", true, true},
};

void sv_notifier_init(SvNotifier *notifier, SvOutbox *outbox, SvPeer *peer,
                      const SvLinkStatus *status) {
  *notifier = (SvNotifier){.outbox = outbox, .peer = peer, .status = status};
  for (int kind = 0; kind < SV_NOTICE_KINDS; kind++)
    notifier->kinds[kind].last_seen = notifier->kinds[kind].quiet_until = SV_LONG_AGO;
}

static bool is_due(SvNotifier *notifier, SvNoticeKind kind, SvTime now) {
  typeof(notifier->kinds[0]) *history = &notifier->kinds[kind];
  bool new_trouble = now - history->last_seen > 2 * SV_NOTICE_INTERVAL;
  history->last_seen = now;
  if (!new_trouble && now < history->quiet_until)
    return false;
  history->interval =
      new_trouble ? SV_NOTICE_INTERVAL : MIN(2 * history->interval, SV_LONGEST_NOTICE_INTERVAL);
  history->quiet_until = now + history->interval;
  return true;
}

static G_GNUC_PRINTF(3, 0) SvEvent *post_text(SvNotifier *notifier, SvEventKind kind,
                                              const char *format, va_list arguments) {
  g_autofree char *text = g_strdup_vprintf(format, arguments);
  return sv_outbox_post(notifier->outbox, notifier->peer, 0,
                        sv_event_new(kind, text, strlen(text), 0));
}

void sv_notify(SvNotifier *notifier, SvNoticeKind kind, SvTime now, const char *format, ...) {
  if (kinds[kind].limited && !is_due(notifier, kind, now))
    return;
  va_list arguments;
  va_start(arguments, format);
  SvEvent *event = post_text(notifier, SV_EVENT_NOTICE, format, arguments);
  va_end(arguments);
  event->notice = (SvNotice){kind, kinds[kind].event, kinds[kind].reason, kinds[kind].warning,
                             notifier->status ? *notifier->status : (SvLinkStatus){0}};
}

SvEvent *sv_announce(SvNotifier *notifier, SvEventKind kind, int stream) {
  return sv_outbox_post(notifier->outbox, notifier->peer, stream, sv_event_new(kind, NULL, 0, 0));
}

void sv_log_line(SvNotifier *notifier, SvLogLevel level, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  post_text(notifier, SV_EVENT_LOG, format, arguments)->level = level;
  va_end(arguments);
}

SvStreamText sv_on_stream(int stream) {
  SvStreamText out = {0};
  if (stream != 0)
    g_snprintf(out.text, sizeof out.text, " on stream %d", stream);
  return out;
}
