#include "link/stream/inbound.h"

#include "core/vault.h"
#include "link/stream/reports.h"

#define NO_MEDIA_PATIENCE (2 * SV_SECOND)
#define NO_MEDIA_PACKETS 20
#define OLDEST_MARK (3600 * SV_SECOND)
#define MOST_PACKETS ((uint64_t)1 << 62)

SvInbound *sv_inbound_new(SvSession *session, SvReceiver *receiver, SvTime now) {
  SvInbound *inbound = sv_vault_new(SvInbound);
  SvBudget budget = sv_budget(SV_ROUNDS_PER_SECOND / 2, SV_SECOND / SV_ROUNDS_PER_SECOND);
  *inbound = (SvInbound){.session = session,
                         .receiver = receiver,
                         .rounds = budget,
                         .feedback = budget,
                         .early_reports = sv_budget(1, SV_SECOND / SV_EARLY_REPORTS_PER_SECOND),
                         .began = now,
                         .next_report = now + SV_REPORT_INTERVAL,
                         .progress = now};
  return inbound;
}

void sv_inbound_free(SvInbound *inbound) {
  sv_format_set(&inbound->epoch.format, NULL);
  sv_vault_free(inbound);
}

static bool agree(SvInbound *inbound, const uint8_t *share, SvTime now) {
  SvKeyPair pair;
  uint8_t shared[SV_KEY_SIZE];
  if (!sv_budget_spend(&inbound->rounds, now))
    return false;
  sv_key_pair_generate(&pair, inbound->session->local->random);
  inbound->agreed = sv_key_pair_agree(&pair, share, shared);
  if (inbound->agreed) {
    memcpy(inbound->offer_share, share, SV_KEY_SIZE);
    memcpy(inbound->response_share, pair.share, SV_KEY_SIZE);
    inbound->epoch.link_id = sv_session_next_epoch(
        inbound->session, false, inbound->receiver->stream, inbound->epoch.number, shared,
        (const uint8_t *[]){share, pair.share}, inbound->epoch.secret);
  }
  sv_wipe(&pair);
  sv_wipe(&shared);
  return inbound->agreed;
}

static bool take_offer(SvInbound *inbound, SvReader *body, SvTime now) {
  uint64_t epoch = sv_read64(body);
  const uint8_t *share = sv_read_bytes(body, SV_KEY_SIZE);
  uint64_t sent = sv_read64(body);
  bool marked = sv_read8(body) & 1;
  SvSync sync = {0};
  sync.ssrc = sv_read32(body);
  sync.rtp_timestamp = sv_read32(body);
  SvTime mark_age = (SvTime)sv_read64(body);
  if (body->failed || epoch == 0 || epoch != inbound->epoch.number ||
      (inbound->agreed ? memcmp(share, inbound->offer_share, SV_KEY_SIZE) != 0
                       : !agree(inbound, share, now)))
    return false;
  /* The sender offers only after the previous round's ack, so that key is in use. */
  sv_receiver_retire_before(inbound->receiver, epoch - 1, now);
  inbound->has_sync = marked && mark_age > -OLDEST_MARK && mark_age < OLDEST_MARK;
  inbound->sync = sync;
  inbound->sync.arrival = inbound->has_sync ? now - mark_age : 0;

  SvMessage response;
  SvWriter *out = sv_message_start(&response, SV_MESSAGE_RESPONSE, inbound->receiver->stream);
  sv_write64(out, epoch);
  sv_write_bytes(out, inbound->response_share, SV_KEY_SIZE);
  sv_write64(out, sent);
  sv_session_send(inbound->session, &response, now);
  return true;
}

static bool media_is_missing(SvInbound *inbound, SvTime now) {
  const SvReceiver *receiver = inbound->receiver;
  if (receiver->meter.received != inbound->received || !receiver->suite.cipher ||
      inbound->session->local->paused)
    inbound->sent_at_progress = inbound->epoch.base;
  inbound->received = receiver->meter.received;
  if (inbound->epoch.base - inbound->sent_at_progress < NO_MEDIA_PACKETS)
    inbound->progress = now;
  if (now - inbound->progress < NO_MEDIA_PATIENCE)
    return false;
  sv_notify(inbound->session->notifier, SV_NOTICE_NO_MEDIA, now,
            "The link is up and the peer is sending%s, but none of it arrives. %s",
            sv_on_stream(receiver->stream).text,
            receiver->on_own_port
                ? "Check that the peer sends to this port, and that no firewall drops it."
                : "Check that udpsrc's port is the one it sends to, and the firewall.");
  return true;
}

/* A stream without an opener may be unwanted, but hardly while an opener has none. */
static void name_stream_mismatch(const SvInbound *inbound, SvTime now) {
  const SvStreams *streams = inbound->receiver->streams;
  if (inbound->receiver->suite.cipher || now - inbound->began < NO_MEDIA_PATIENCE)
    return;
  for (int stream = 0; stream < SV_MAX_STREAMS; stream++) {
    const SvReceiver *idle = streams->receivers[stream];
    if (idle && idle->suite.cipher && !idle->offered)
      sv_notify(streams->notifier, SV_NOTICE_NO_MEDIA, now,
                "The peer sends stream %d, and this end's decoder waits for stream %d. Give the "
                "encoder and the decoder the same stream.",
                inbound->receiver->stream, stream);
  }
}

static void send_ack(SvInbound *inbound, uint64_t epoch, SvTime now) {
  SvReceiver *receiver = inbound->receiver;
  bool other_cipher = sv_receiver_refuses(receiver, inbound->epoch.format, now);
  name_stream_mismatch(inbound, now);
  SvMessage ack;
  SvWriter *out = sv_message_start(&ack, SV_MESSAGE_ACK, receiver->stream);
  sv_write64(out, epoch);
  sv_write8(out, other_cipher                     ? SV_ACK_OTHER_CIPHER
                 : media_is_missing(inbound, now) ? SV_ACK_NO_MEDIA
                                                  : 0);
  sv_write_text(out, other_cipher ? receiver->suite_name : "");
  sv_session_send(inbound->session, &ack, now);
}

static void install(SvInbound *inbound, uint64_t base, SvTime round_trip, SvTime now) {
  SvReceiver *receiver = inbound->receiver;
  if (inbound->epoch.number == 0)
    inbound->epoch.link_id =
        sv_session_first_epoch(inbound->session, false, receiver->stream, inbound->epoch.secret);
  else
    sv_paths_measure(&inbound->session->paths, round_trip);
  inbound->epoch.base = base;
  SV_LOG(inbound->session->notifier, DETAIL,
         "stream %d opens epoch %" G_GUINT64_FORMAT " from packet %" G_GUINT64_FORMAT,
         receiver->stream, inbound->epoch.number, base);
  sv_receiver_install(receiver, &inbound->epoch, now);
  if (inbound->has_sync) {
    receiver->sync = inbound->sync;
    receiver->sync.round_trip = round_trip;
    receiver->has_sync = true;
  }
  sv_wipe(&inbound->epoch.secret);
  inbound->epoch.number++;
  inbound->agreed = false;
}

static bool take_install(SvInbound *inbound, SvReader *body, SvTime now) {
  uint64_t epoch = sv_read64(body), base = sv_read64(body);
  SvTime round_trip = sv_read32(body) * SV_US;
  SvFormat *format = sv_read8(body) & 1 ? sv_format_read(body) : NULL;
  bool repeated = inbound->epoch.number > 0 && epoch == inbound->epoch.number - 1;
  bool due = epoch == inbound->epoch.number && (epoch == 0 ? format != NULL : inbound->agreed) &&
             base >= inbound->epoch.base && base < MOST_PACKETS;
  bool valid = !body->failed && (repeated || due);
  if (valid && due) {
    if (format)
      sv_format_set(&inbound->epoch.format, format);
    install(inbound, base, MIN(round_trip, SV_LONGEST_ROUND_TRIP), now);
  }
  if (valid)
    send_ack(inbound, epoch, now);
  sv_format_set(&format, NULL);
  return valid;
}

static bool take_hang_up(SvInbound *inbound, SvReader *body, SvTime now) {
  uint64_t end = sv_read64(body);
  if (body->failed || !sv_budget_spend(&inbound->rounds, now))
    return false;
  SvMessage ack;
  sv_receiver_hang_up(inbound->receiver, end, now);
  sv_write64(sv_message_start(&ack, SV_MESSAGE_HANG_UP_ACK, inbound->receiver->stream), end);
  sv_session_send(inbound->session, &ack, now);
  return true;
}

bool sv_inbound_take(SvInbound *inbound, SvMessageType type, SvReader *body, SvTime now) {
  switch (type) {
  case SV_MESSAGE_OFFER:
    return take_offer(inbound, body, now);
  case SV_MESSAGE_INSTALL:
    return take_install(inbound, body, now);
  case SV_MESSAGE_HANG_UP:
    return take_hang_up(inbound, body, now);
  default:
    return false;
  }
}

SvTime sv_inbound_tick(SvInbound *inbound, SvTime now) {
  SvMeter *meter = &inbound->receiver->meter;
  if (now < inbound->next_report &&
      !(meter->alarmed && sv_budget_spend(&inbound->early_reports, now)))
    return inbound->next_report;
  inbound->next_report = now + SV_REPORT_INTERVAL;
  if (meter->expected != inbound->reported) {
    SvMessage report;
    int stream = inbound->receiver->stream;
    sv_report_write(meter, inbound->receiver->streams->senders[stream],
                    sv_message_start(&report, SV_MESSAGE_REPORT, stream));
    sv_session_send(inbound->session, &report, now);
    inbound->reported = meter->expected;
  }
  return inbound->next_report;
}

void sv_inbound_send_feedback(SvInbound *inbound, const uint8_t *bytes, size_t size, SvTime now) {
  if (!sv_budget_spend(&inbound->feedback, now))
    return;
  SvMessage message;
  SvWriter *out = sv_message_start(&message, SV_MESSAGE_FEEDBACK, inbound->receiver->stream);
  sv_write8(out, (uint8_t)size);
  sv_write_bytes(out, bytes, size);
  sv_session_send(inbound->session, &message, now);
}
