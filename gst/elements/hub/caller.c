#include "elements/hub/caller.h"

#include <math.h>

#include "elements/ciphers/caps_text.h"
#include "elements/playout/caps.h"

#define PAYLOAD_TYPE 96
#define CAPS                                                                                       \
  "application/x-rtp, media=(string)audio, clock-rate=(int)48000, encoding-name=(string)OPUS, "    \
  "encoding-params=(string)2, sprop-stereo=(string)0, payload=(int)" G_STRINGIFY(PAYLOAD_TYPE)
/* FEC starts above the one share of loss, and stops below the other. */
static const double LOSSY_FROM = 0.04, LOSSY_TO = 0.01;

SvCaller *sv_caller_new(SvPeer *peer, const SvSuite *suite) {
  SvCaller *self = g_new(SvCaller, 1);
  *self = (SvCaller){.peer = peer,
                     .packets = sv_budget(SV_MAX_CALLER_PACKETS, SV_SECOND / SV_MAX_CALLER_PACKETS),
                     .status = *sv_peer_status(peer),
                     .ssrc = g_random_int(),
                     .first_timestamp = g_random_int(),
                     .sequence = (uint16_t)g_random_int()};
  sv_receiver_set_suite(sv_peer_receiver(peer, 0), suite);
  sv_receiver_expect_on_own_port(sv_peer_receiver(peer, 0), true);
  sv_sender_set_format(sv_peer_sender(peer, 0), suite, CAPS, SV_MIX_RATE, SV_FORMAT_REPAIRABLE);
  return self;
}

void sv_caller_free(SvCaller *self) {
  sv_format_set(&self->format, NULL);
  g_free(self);
}

char *sv_caller_title(const SvLinkStatus *status) {
  return g_strdup(status->identity.name[0] ? status->identity.name
                                           : sv_address_text(&status->address).text);
}

bool sv_caller_is_called(const SvCaller *self, const char *name) {
  return name && name[0] &&
         (g_str_equal(name, self->status.identity.name) ||
          g_str_equal(name, sv_address_text(&self->status.address).text));
}

void sv_caller_set_gain(SvCaller *self, double db) {
  self->gain_db = MAX(db, SV_LEVEL_FLOOR_DB);
  self->seat->talker.gain = db <= SV_LEVEL_FLOOR_DB ? 0 : (float)exp10(db / 20);
}

static char *adopt_format(SvCaller *self) {
  SvIntake *intake = &self->seat->talker.voice.intake;
  g_autoptr(GstCaps) caps = sv_caps_from_text(self->format->caps);
  gboolean is_rtp = caps && sv_caps_rtp_clock_rate(caps) > 0;
  SvAudioFormat format;
  int payload_type = -1;
  g_autofree char *fault = is_rtp ? sv_caps_parse(caps, TRUE, &format, &payload_type) : NULL;
  self->playable = is_rtp && !fault;
  if (!self->playable) {
    g_autofree char *who = sv_caller_title(&self->status), *names = sv_decoder_names();
    return g_strdup_printf("%s is not heard, since the hub cannot decode what it sends. The hub "
                           "takes RTP audio in %s.",
                           who, names);
  }
  sv_payloads_name(&intake->payloads, &format, payload_type);
  intake->sender_wants_music = sv_caps_ask_for_music(caps);
  return NULL;
}

char *sv_caller_take_packet(SvCaller *self, const SvEvent *event) {
  const SvOpened *opened = &event->packet.opened;
  SvTalker *talker = &self->seat->talker;
  char *fault = NULL;
  if (opened->format != self->format && !sv_format_equal(opened->format, self->format)) {
    bool was_refused = self->format && !self->playable;
    sv_format_set(&self->format, opened->format);
    fault = adopt_format(self);
    if (was_refused)
      g_clear_pointer(&fault, g_free);
  }
  if (opened->link != self->link)
    sv_intake_new_link(&talker->voice.intake);
  self->link = opened->link;
  self->has_hung_up = false;
  if (opened->has_sync)
    sv_intake_sync(&talker->voice.intake, &opened->sync);
  if (self->playable)
    sv_talker_push(talker, event->packet.plain.data, event->packet.plain.size, opened->arrival);
  return fault;
}

/* The law steers the rate on the wire, since the steps differ in their share of headers. */
void sv_caller_take_report(SvCaller *self, const SvFeeds *feeds, const SvReport *report,
                           SvTime now) {
  SvEar *ear = &self->seat->ear;
  SvRateSettings settings = sv_rate_defaults;
  settings.overhead = 0;
  settings.min_bitrate = sv_feeds_wire_rate(feeds, SV_FEED_STEPS - 1);
  settings.max_bitrate = sv_feeds_wire_rate(feeds, 0);
  if (!report) {
    sv_rate_law_forget_path(&self->law);
    sv_rate_law_adopt(&self->law, &settings, now, sv_feeds_wire_rate(feeds, ear->step));
    return;
  }
  self->has_reported = true;
  ear->step = sv_feeds_step_for(feeds, sv_rate_law_report(&self->law, &settings, now, report));
  ear->lossy = sv_rate_law_loss(&self->law) > (ear->lossy ? LOSSY_TO : LOSSY_FROM);
}

static void send_packet(SvCaller *self, const SvCipher *cipher, SvFeedPacket sound, SvTime now) {
  uint8_t room[SV_MAX_GROWTH + SV_RTP_FIXED_HEADER + SV_FEED_MOST_BYTES];
  SvSender *sender = sv_peer_sender(self->peer, 0);
  uint32_t timestamp = self->first_timestamp + sound.timestamp;
  SvWriter out = sv_writer(room + cipher->head_room, SV_RTP_FIXED_HEADER + sound.size);
  sv_rtp_write_header(&out, PAYLOAD_TYPE, self->sequence++, timestamp, self->ssrc);
  sv_write_bytes(&out, sound.payload, sound.size);
  SvPacket packet = {room + cipher->head_room, out.size};
  if (sv_sender_seal(sender, &packet, false, now) != SV_SEALED)
    return;
  if (sv_sender_wants_mark(sender))
    sv_sender_set_mark(sender, (SvMark){true, self->ssrc, timestamp, now});
  sv_peer_send(self->peer, 0, packet.data, packet.size, -1, now);
}

void sv_caller_send(SvCaller *self, const SvSuite *suite, SvTime now) {
  SvFeedPacket sound = sv_ear_packet(&self->seat->ear);
  if (!self->peer)
    return;
  self->status = *sv_peer_status(self->peer);
  self->seat->talker.barred = self->status.identity.listen_only;
  self->seat->listens = !self->has_hung_up;
  /* A securecall that hangs up waits to hear the other end do the same. */
  if (self->has_hung_up)
    sv_sender_hang_up(sv_peer_sender(self->peer, 0), now);
  else if (sound.size > 0)
    send_packet(self, suite->cipher, sound, now);
}
