#include "link/stream/sender-private.h"

#include "core/rtp.h"
#include "link/stream/padding.h"

static const double ROOM_FOR_FULL_PARITY = 0.8;

SvSender *sv_sender_new(SvStreams *streams, int stream) {
  SvSender *sender = g_new(SvSender, 1);
  *sender = (SvSender){.streams = streams, .stream = stream};
  sv_sender_reset(sender);
  return sender;
}

void sv_sender_free(SvSender *sender) {
  sv_sender_reset(sender);
  sv_format_set(&sender->format, NULL);
  g_free(sender);
}

void sv_sender_reset(SvSender *sender) {
  sv_media_key_wipe(&sender->key, sender->streams);
  sv_format_set(&sender->key_format, NULL);
  sender->epoch = sender->base = sender->counter = 0;
  sender->wants_mark = true;
  sender->load = (SvLoad){0};
  sender->capacity = (SvCapacity){0};
  g_clear_pointer(&sender->supplier, sv_supplier_free);
  if (sender->talk == SV_HANGING_UP)
    sender->talk = SV_HUNG_UP;
}

void sv_sender_set_format(SvSender *sender, const SvSuite *suite, const char *caps,
                          uint32_t clock_rate, uint8_t flags) {
  SvFormat *format = sv_format_new(suite, caps, clock_rate, flags);
  if (!sv_format_equal(format, sender->format)) {
    sv_format_set(&sender->format, format);
    sender->mark.valid = false;
    sender->wants_mark = true;
    sv_alarm_ring(sender->streams->alarm);
  }
  g_atomic_rc_box_release(format);
}

void sv_sender_use_epoch(SvSender *sender, const SvEpoch *epoch) {
  SvSuite suite;
  if (!sv_suite_parse(epoch->format->suite, &suite))
    g_return_if_reached();
  sv_media_key_start(&sender->key, sender->streams, epoch, &suite, sender->stream, true);
  sv_format_set(&sender->key_format, epoch->format);
  sender->epoch = epoch->number;
  sender->base = epoch->base;
  sender->key_acked = sender->key_worn = false;
  sender->authenticates = sv_suite_authenticates(&suite);
  /* Without a tag, a receiver could not tell a copy from a new packet. */
  if (!(sender->streams->repairs && sender->authenticates &&
        epoch->format->flags & SV_FORMAT_REPAIRABLE))
    g_clear_pointer(&sender->supplier, sv_supplier_free);
  else if (!sender->supplier)
    sender->supplier = sv_supplier_new();
}

bool sv_sender_is_talking(const SvSender *sender) {
  return sender->format && sender->talk == SV_TALKING && !sender->streams->held;
}

static bool key_fits(const SvSender *sender) {
  return sender->key.state && !sender->key_worn && sender->key_format == sender->format;
}

bool sv_sender_needs_key(const SvSender *sender) {
  return !key_fits(sender) || sender->counter - sender->base >= SV_MAX_EPOCH_PACKETS / 2;
}

SvAheadLevel sv_sender_wanted_parity(const SvSender *sender) {
  const SvStreams *streams = sender->streams;
  return streams->local->settings.repair == SV_REPAIR_AHEAD ? SV_AHEAD_FULL
         : streams->round_trip > SV_AHEAD_FROM              ? sender->supplier->ahead.level
                                                            : SV_AHEAD_NONE;
}

void sv_sender_note_departure(SvSender *sender, uint16_t serial, size_t size, SvTime now) {
  double limit = sender->capacity.limit.rate, media = sender->load.media_rate;
  double share = limit > 0 && media > 0 ? CLAMP(limit / media - 1, 0, 1) : 1;
  SvAheadLevel level = sv_sender_wanted_parity(sender);
  sender->supplier->level = share < ROOM_FOR_FULL_PARITY ? MIN(level, SV_AHEAD_LIGHT) : level;
  sv_supplier_note_departure(sender->supplier, serial, size, share, now);
}

static bool may_pad(const SvSender *sender) {
  return sender->format->clock_rate > 0 || sender->streams->takes_trailers;
}

bool sv_sender_pad_to(SvSender *sender, size_t size) {
  sender->padded_size = size;
  return may_pad(sender);
}

static void note_sealed(SvSender *sender, uint16_t serial, const SvPacket *packet, SvTime now) {
  sv_load_note_packet(&sender->load, sender->counter++, packet->size + SV_UDP_OVERHEAD, now);
  if (!sender->supplier)
    return;
  sv_supplier_keep(sender->supplier, serial, packet->data, packet->size);
  /* A sink of the user's does not tell when it sends. */
  if (!sender->on_own_port) {
    sv_sender_note_departure(sender, serial, packet->size, now);
    sv_alarm_by(sender->streams->alarm, sv_supplier_deadline(sender->supplier, now));
  }
}

SvSealResult sv_sender_seal(SvSender *sender, SvPacket *packet, bool patient, SvTime now) {
  SvStreams *streams = sender->streams;
  uint64_t index = sender->counter - sender->base;
  if (G_UNLIKELY(sender->talk != SV_TALKING || index == SV_MAX_EPOCH_PACKETS / 2)) {
    sender->talk = SV_TALKING;
    sv_alarm_ring(streams->alarm);
  }
  if (G_UNLIKELY(streams->over || streams->held))
    return streams->over ? SV_SEAL_OVER : SV_SEAL_NO_LINK;
  if (G_UNLIKELY(!key_fits(sender) || index >= SV_MAX_EPOCH_PACKETS ||
                 (patient && !sender->key_acked)))
    return streams->linked ? SV_SEAL_KEY_COMING : SV_SEAL_NO_LINK;

  uint32_t clock_rate = sender->format->clock_rate;
  bool pads =
      sender->format->flags & SV_FORMAT_PADDED && sender->key.cipher->pads && may_pad(sender);
  if (pads && clock_rate > 0 && !sv_pad_rtp(packet, sender->padded_size))
    return SV_SEAL_REFUSED;
  bool padded = pads && clock_rate == 0 && sv_pad_bytes(packet, sender->padded_size);
  bool is_rtp = clock_rate > 0 && packet->size >= SV_RTP_FIXED_HEADER;
  uint16_t serial = sv_serial_of(sender->key.cipher, sender->counter, packet);
  if (is_rtp && sender->on_own_port && !patient)
    sv_load_time(&sender->load, packet->data, clock_rate, now);

  SvLabel label = {(uint8_t)sender->stream, sender->epoch % SV_MAX_EPOCHS, (uint32_t)index, padded};
  SvCipherResult result = sender->key.cipher->seal(sender->key.state, label, packet);
  if (G_LIKELY(result == SV_CIPHER_OK)) {
    note_sealed(sender, serial, packet, now);
    return SV_SEALED;
  }
  if (result != SV_CIPHER_NEEDS_KEY)
    return SV_SEAL_REFUSED;
  sender->key_worn = true;
  sv_alarm_ring(streams->alarm);
  return SV_SEAL_KEY_COMING;
}

void sv_sender_hang_up(SvSender *sender, SvTime now) {
  if (sender->talk != SV_TALKING)
    return;
  sv_media_key_wipe(&sender->key, sender->streams);
  sender->talk = sender->streams->linked && !sender->streams->held ? SV_HANGING_UP : SV_HUNG_UP;
  sender->hang_up_deadline = now + SV_HANG_UP_PATIENCE;
  sender->hang_ups++;
  sv_alarm_ring(sender->streams->alarm);
}

bool sv_sender_is_hanging_up(const SvSender *sender) {
  return sender->talk == SV_HANGING_UP;
}

bool sv_sender_wants_mark(const SvSender *sender) {
  return sender->wants_mark;
}

void sv_sender_set_mark(SvSender *sender, SvMark mark) {
  sender->wants_mark = false;
  sender->mark = mark;
}

uint64_t sv_sender_link(const SvSender *sender) {
  return sender->streams->link;
}

uint64_t sv_sender_epoch(const SvSender *sender) {
  return sender->epoch;
}

uint64_t sv_sender_repairs(const SvSender *sender) {
  return sender->repairs;
}
