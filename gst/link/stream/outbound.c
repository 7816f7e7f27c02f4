#include "link/stream/outbound.h"

#include "core/vault.h"

#define FAILURES_BEFORE_WARNING 3
#define HANG_UP_INTERVAL (100 * SV_MS)
enum { THIN_PATH = 40000 /* bit/s */, THIN_PATH_SLOWER = 4 };

SvOutbound *sv_outbound_new(SvSession *session, SvSender *sender) {
  SvOutbound *outbound = sv_vault_new(SvOutbound);
  *outbound = (SvOutbound){.session = session,
                           .sender = sender,
                           .started = SV_LONG_AGO,
                           .next_hang_up = SV_LONG_AGO,
                           .media_confirmed = SV_LONG_AGO};
  return outbound;
}

void sv_outbound_free(SvOutbound *outbound) {
  sv_format_set(&outbound->epoch.format, NULL);
  sv_format_set(&outbound->acked_format, NULL);
  sv_vault_free(outbound);
}

static void write_offer(const SvOutbound *outbound, SvWriter *out, SvTime now) {
  const SvMark *mark = &outbound->sender->mark;
  sv_write_bytes(out, outbound->pair.share, SV_KEY_SIZE);
  sv_write64(out, (uint64_t)(now - outbound->session->started));
  sv_write8(out, mark->valid);
  sv_write32(out, mark->ssrc);
  sv_write32(out, mark->rtp_timestamp);
  sv_write64(out, (uint64_t)(mark->valid ? now - mark->departure : 0));
}

static void write_install(const SvOutbound *outbound, SvWriter *out) {
  bool new_format = outbound->epoch.format != outbound->acked_format;
  sv_write64(out, outbound->epoch.base);
  sv_write32(out, (uint32_t)(outbound->session->paths.round_trip / SV_US));
  sv_write8(out, new_format);
  if (new_format)
    sv_format_write(outbound->epoch.format, out);
}

/* At the usual pace rounds take 3 kbit/s, which speech needs more on a thin path. */
static int thinning(const SvSender *sender) {
  double limit = sender->capacity.limit.rate;
  bool usual = sender->streams->local->settings.rekey_interval == SV_USUAL_REKEY_MS * SV_MS;
  return usual && limit > 0 && limit < THIN_PATH ? THIN_PATH_SLOWER : 1;
}

static void send_step(SvOutbound *outbound, SvTime now) {
  SvSession *session = outbound->session;
  bool offering = outbound->step == SV_ROUND_OFFERING;
  SvMessage message;
  SvWriter *out = sv_message_start(&message, offering ? SV_MESSAGE_OFFER : SV_MESSAGE_INSTALL,
                                   outbound->sender->stream);
  sv_write64(out, outbound->epoch.number);
  if (offering)
    write_offer(outbound, out, now);
  else
    write_install(outbound, out);
  sv_session_send(session, &message, now);
  /* On a long path it is repeated once before a reply is due, or more if the stream is waiting. */
  SvTime interval = sv_redial_interval(session->local);
  if (!sv_sender_needs_key(outbound->sender) && outbound->sender->key_acked)
    interval = MAX(interval, MIN(session->paths.round_trip * 5 / 8, 5 * interval));
  interval *= thinning(outbound->sender);
  /* It may only be waiting in a queue, which repeats would lengthen. */
  outbound->next_send =
      now + MAX(interval, 2 * MIN(outbound->sender->capacity.path.queue, SV_SECOND));
}

/* A round is repeated until it completes. Each such time without success counts as one failure. */
static SvTime round_patience(const SvSession *session) {
  SvTime pace = MIN(session->local->settings.rekey_interval, SV_SECOND);
  return MAX(pace, 3 * MIN(sv_paths_round_trip(&session->paths), SV_MAX_ROUND_TRIP));
}

static void begin_install(SvOutbound *outbound) {
  outbound->step = SV_ROUND_INSTALLING;
  outbound->epoch.base = outbound->sender->counter;
  sv_format_set(&outbound->epoch.format, outbound->sender->format);
}

static void start_round(SvOutbound *outbound, SvTime now) {
  SvSession *session = outbound->session;
  SvSender *sender = outbound->sender;
  outbound->started = outbound->next_send = now;
  outbound->next_failure = now + round_patience(session) * thinning(sender);
  outbound->next_round = now + sv_epoch_length(session->local) * thinning(sender);
  outbound->hang_ups = sender->hang_ups;
  if (outbound->epoch.number > 0) {
    outbound->step = SV_ROUND_OFFERING;
    sv_key_pair_generate(&outbound->pair, session->local->random);
    return;
  }
  outbound->epoch.link_id =
      sv_session_first_epoch(session, true, sender->stream, outbound->epoch.secret);
  begin_install(outbound);
  /* Speech that was waiting for the link leaves with the handshake's last message. */
  outbound->in_use = now == session->started;
  if (outbound->in_use)
    sv_sender_use_epoch(sender, &outbound->epoch);
}

static void count_failure(SvOutbound *outbound, SvTime now) {
  SvLocal *local = outbound->session->local;
  outbound->next_failure = now + round_patience(outbound->session) * thinning(outbound->sender);
  local->counters.failed_rounds++;
  SV_LOG(outbound->session->notifier, STORY,
         "stream %d has failed a round for epoch %" G_GUINT64_FORMAT, outbound->sender->stream,
         outbound->epoch.number);
  /* Speech that nobody can open may be what fills a thin path, and keeps its key from arriving. */
  if (outbound->in_use && outbound->media_confirmed == SV_LONG_AGO &&
      outbound->sender->capacity.limit.rate == 0)
    outbound->sender->key_worn = true;
  bool peer_is_heard = now - outbound->sender->streams->last_heard < SV_SECOND;
  if (++outbound->failures >= FAILURES_BEFORE_WARNING && peer_is_heard &&
      now - outbound->started >= FAILURES_BEFORE_WARNING * SV_SECOND)
    sv_notify(outbound->session->notifier, SV_NOTICE_REKEY_STALLED, now,
              "The peer is heard, but has not answered for %.0f s, and may not be hearing you. "
              "Check the path from this end to the other.",
              (double)(now - outbound->started) / SV_SECOND);
}

bool sv_outbound_has_failed(const SvOutbound *outbound, SvTime now) {
  return outbound->failures >= outbound->session->local->settings.max_failed_rounds &&
         now - outbound->started >= SV_LEAST_TIME_TO_LOSE;
}

static SvTime run_rounds(SvOutbound *outbound, SvTime now) {
  if (outbound->step == SV_ROUND_NONE) {
    if (!sv_sender_is_talking(outbound->sender))
      return SV_NEVER;
    SvTime due = sv_sender_needs_key(outbound->sender)
                     ? outbound->started + SV_SECOND / SV_ROUNDS_PER_SECOND
                     : outbound->next_round;
    if (now < due)
      return due;
    start_round(outbound, now);
  }
  if (now >= outbound->next_failure)
    count_failure(outbound, now);
  if (now >= outbound->next_send)
    send_step(outbound, now);
  return MIN(outbound->next_send, outbound->next_failure);
}

static SvTime run_hang_up(SvOutbound *outbound, SvTime now) {
  SvSender *sender = outbound->sender;
  if (sender->talk == SV_HANGING_UP && now >= sender->hang_up_deadline)
    sender->talk = SV_HUNG_UP;
  if (sender->talk != SV_HANGING_UP)
    return SV_NEVER;
  if (now >= outbound->next_hang_up) {
    SvMessage message;
    sv_write64(sv_message_start(&message, SV_MESSAGE_HANG_UP, sender->stream), sender->counter);
    sv_session_send(outbound->session, &message, now);
    outbound->next_hang_up = now + HANG_UP_INTERVAL;
  }
  return MIN(outbound->next_hang_up, sender->hang_up_deadline);
}

SvTime sv_outbound_tick(SvOutbound *outbound, SvTime now) {
  SvTime next = run_rounds(outbound, now);
  return sv_earlier(next, run_hang_up(outbound, now));
}

static bool take_response(SvOutbound *outbound, SvReader *body, SvTime now) {
  SvSession *session = outbound->session;
  uint64_t epoch = sv_read64(body);
  const uint8_t *share = sv_read_bytes(body, SV_KEY_SIZE);
  uint64_t sent = sv_read64(body), age = (uint64_t)(now - session->started);
  uint8_t shared[SV_KEY_SIZE];
  if (body->failed || outbound->step != SV_ROUND_OFFERING || epoch != outbound->epoch.number ||
      sent > age || !sv_key_pair_agree(&outbound->pair, share, shared))
    return false;
  sv_paths_measure(&session->paths, MIN((SvTime)(age - sent), SV_LONGEST_ROUND_TRIP));
  outbound->epoch.link_id = sv_session_next_epoch(
      session, true, outbound->sender->stream, epoch, shared,
      (const uint8_t *[]){outbound->pair.share, share}, outbound->epoch.secret);
  sv_wipe(&shared);
  sv_wipe(&outbound->pair);
  begin_install(outbound);
  send_step(outbound, now);
  return true;
}

static void name_trouble(const SvOutbound *outbound, uint8_t flags, const char *suite, SvTime now) {
  SvNotifier *notifier = outbound->session->notifier;
  SvStreamText stream = sv_on_stream(outbound->sender->stream);
  if (flags & SV_ACK_OTHER_CIPHER)
    sv_notify(notifier, SV_NOTICE_OTHER_CIPHER, now,
              "The peer uses another cipher%s, '%s', than this end's '%s', so it "
              "hears nothing. Use the same cipher and settings at both ends.",
              stream.text, suite, outbound->epoch.format->suite);
  else if (flags & SV_ACK_NO_MEDIA)
    sv_notify(notifier, SV_NOTICE_NO_MEDIA, now,
              "The link is up, but nothing that this end sends%s reaches the peer. %s", stream.text,
              outbound->sender->on_own_port ? "Check what the other end reports, and the firewall."
                                            : "Check udpsink's host and port, and the firewall.");
}

static bool take_ack(SvOutbound *outbound, SvReader *body, SvTime now) {
  SvSender *sender = outbound->sender;
  char suite[SV_MAX_SUITE + 1];
  uint64_t epoch = sv_read64(body);
  uint8_t flags = sv_read8(body);
  sv_read_text(body, suite, SV_MAX_SUITE);
  if (body->failed || outbound->step != SV_ROUND_INSTALLING || epoch != outbound->epoch.number)
    return false;
  name_trouble(outbound, flags, suite, now);
  /* A hang-up tells the peer to retire every key made before it. */
  if (!outbound->in_use && outbound->hang_ups == sender->hang_ups)
    sv_sender_use_epoch(sender, &outbound->epoch);
  sender->key_acked = true;
  sender->wants_mark = true;
  SV_LOG(outbound->session->notifier, DETAIL,
         "stream %d ends the round for epoch %" G_GUINT64_FORMAT ", with a round trip of %.1f ms",
         sender->stream, epoch, sv_in_ms(outbound->session->paths.round_trip));
  outbound->session->local->counters.rounds += epoch > 0;
  sv_format_set(&outbound->acked_format, outbound->epoch.format);
  sv_wipe(&outbound->epoch.secret);
  outbound->epoch.number++;
  outbound->step = SV_ROUND_NONE;
  outbound->in_use = false;
  outbound->failures = 0;
  return true;
}

static bool take_report(SvOutbound *outbound, SvReader *body, SvTime now) {
  if (!sv_report_take(&outbound->reported, outbound->sender, body,
                      outbound->session->paths.round_trip, now))
    return false;
  outbound->media_confirmed = now;
  return true;
}

static bool take_feedback(SvSender *sender, SvReader *body) {
  size_t size = sv_read8(body);
  const uint8_t *bytes = sv_read_bytes(body, size);
  if (!bytes || size == 0 || size > SV_MAX_FEEDBACK)
    return false;
  SvNotifier *notifier = sender->streams->notifier;
  sv_outbox_post(notifier->outbox, notifier->peer, sender->stream,
                 sv_event_new(SV_EVENT_FEEDBACK, bytes, size, 0));
  return true;
}

static bool take_hang_up_ack(SvSender *sender, SvReader *body) {
  if (sv_read64(body) != sender->counter || body->failed || sender->talk != SV_HANGING_UP)
    return false;
  sender->talk = SV_HUNG_UP;
  return true;
}

bool sv_outbound_take(SvOutbound *outbound, SvMessageType type, SvReader *body, SvTime now) {
  switch (type) {
  case SV_MESSAGE_RESPONSE:
    return take_response(outbound, body, now);
  case SV_MESSAGE_ACK:
    return take_ack(outbound, body, now);
  case SV_MESSAGE_HANG_UP_ACK:
    return take_hang_up_ack(outbound->sender, body);
  case SV_MESSAGE_REPORT:
    return take_report(outbound, body, now);
  case SV_MESSAGE_FEEDBACK:
    return take_feedback(outbound->sender, body);
  default:
    return false;
  }
}
