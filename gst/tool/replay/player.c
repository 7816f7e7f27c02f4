#include "tool/replay/player.h"

#include <math.h>

#include "core/limits.h"
#include "elements/playout/convert.h"

#define SYNC_INTERVAL SV_SECOND
#define PLOT_INTERVAL (20 * SV_MS)
enum { NETWORK_LINE, PLAYOUT_LINE, REPAIR_LINE };

typedef struct {
  SvVoice voice;
  SvConvert convert;
  SvWav *wav;
  SvPlot *plot;
  SvTime next_sync, next_point;
  bool has_repairs;
} Player;

static void compare_with_timestamps(SvReplaySurvey *survey, const SvHeldPacket *packet,
                                    const SvRtpHeader *header, const SvRtpHeader *before) {
  int32_t step = (int32_t)(header->timestamp - before->timestamp);
  size_t length = sv_length_of(packet->duration, packet->format.clock_rate);
  if ((uint16_t)(header->sequence - before->sequence) != 1 || step <= 0)
    return;
  survey->overlong += length > (size_t)step + 1;
  survey->fitting += length == (size_t)step || (packet->silent && length < (size_t)step);
}

SvReplaySurvey sv_replay_survey(const SvReplay *replay, SvCapture *capture) {
  SvPayloads payloads = replay->payloads;
  SvReplaySurvey survey = {0};
  SvCaptured datagram;
  SvRtpHeader header, before = {0};
  while (sv_capture_next(capture, &datagram)) {
    SvHeldPacket packet = {0};
    if (!sv_streams_match(replay->streams, &datagram, &header))
      continue;
    bool valid =
        sv_payloads_describe(&payloads, &header, datagram.data + header.header_size, &packet);
    if (valid && packet.format.decoder) {
      survey.rate = MAX(survey.rate, packet.format.rate);
      survey.channels = MAX(survey.channels, packet.format.channels);
      compare_with_timestamps(&survey, &packet, &header, &before);
    } else {
      survey.undecodable += packet.kind != SV_PACKET_EVENT;
    }
    survey.packets++;
    survey.repaired += datagram.repaired;
    before = header;
  }
  return survey;
}

static SvTime now_of(const Player *player) {
  const SvWav *wav = player->wav;
  return sv_duration_of((int64_t)(wav->bytes / sizeof(int16_t) / wav->channels), wav->rate);
}

static void plot_playout(Player *player, SvTime now) {
  if (!player->plot || now < player->next_point || !player->voice.cursor.started)
    return;
  player->next_point = now + PLOT_INTERVAL;
  sv_plot_add_point(player->plot, PLAYOUT_LINE, sv_in_ms(now) / 1000,
                    sv_in_ms(player->voice.intake.stats.delay));
}

static void plot_repair(Player *player, SvTime now) {
  double heights[] = {0, MAX(sv_in_ms(player->voice.intake.stats.delay) / 8, 1), NAN};
  if (!player->has_repairs)
    sv_plot_add_line(player->plot, "repaired packets");
  player->has_repairs = true;
  for (size_t i = 0; i < G_N_ELEMENTS(heights); i++)
    sv_plot_add_point(player->plot, REPAIR_LINE, sv_in_ms(now) / 1000, heights[i]);
}

static bool play_block(Player *player) {
  SvTime now = now_of(player);
  SvBlock block = sv_voice_render(&player->voice, now);
  g_autoptr(GstBuffer) buffer = sv_convert_block(&player->convert, &block);
  GstMapInfo map;
  gst_buffer_map(buffer, &map, GST_MAP_READ);
  bool written = sv_wav_write(player->wav, (const int16_t *)(gconstpointer)map.data, map.size / 2);
  gst_buffer_unmap(buffer, &map);
  plot_playout(player, now);
  return written;
}

static void deliver(Player *player, const SvReplay *replay, const SvCaptured *datagram,
                    const SvRtpHeader *header, SvTime arrival) {
  SvIntake *intake = &player->voice.intake;
  /* One packet a second stands in for the probe. */
  if (replay->round_trip >= 0 && arrival >= player->next_sync && !sv_is_telephone_event(header)) {
    player->next_sync = arrival + SYNC_INTERVAL;
    sv_intake_sync(intake, &(SvSync){.ssrc = header->ssrc,
                                     .rtp_timestamp = header->timestamp,
                                     .arrival = arrival,
                                     .round_trip = replay->round_trip});
  }
  sv_intake_push(intake, datagram->data, datagram->size,
                 (SvArrival){.time = arrival,
                             .repaired = datagram->repaired,
                             .parity_reach = datagram->parity_reach},
                 NULL);
  if (player->plot && datagram->repaired)
    plot_repair(player, arrival);
  else if (player->plot && intake->floor.started)
    sv_plot_add_point(player->plot, NETWORK_LINE, sv_in_ms(arrival) / 1000,
                      sv_in_ms(intake->floor.previous - intake->floor.value));
}

static void play(Player *player, const SvReplay *replay, SvCapture *capture) {
  SvCaptured datagram;
  SvRtpHeader header;
  SvTime arrival = 0, previous = SV_NEVER;
  while (sv_capture_next(capture, &datagram)) {
    if (!sv_streams_match(replay->streams, &datagram, &header))
      continue;
    /* The capturing host's clock may have been set, in either direction. */
    SvTime step = datagram.time - previous;
    arrival += CLAMP(step, 0, SV_MAX_REPLAY_PAUSE);
    previous = step < -SV_SECOND ? datagram.time : MAX(previous, datagram.time);
    while (now_of(player) < arrival)
      if (!play_block(player))
        return;
    deliver(player, replay, &datagram, &header, arrival);
  }
  sv_intake_end(&player->voice.intake);
  while (!sv_voice_is_empty(&player->voice))
    if (!play_block(player))
      return;
}

SvPlayoutStats sv_replay_play(const SvReplay *replay, SvCapture *capture, SvWav *wav,
                              SvPlot *plot) {
  Player player = {.wav = wav, .plot = plot};
  sv_voice_init(&player.voice);
  sv_intake_configure(&player.voice.intake, &replay->settings);
  player.voice.intake.payloads = replay->payloads;
  sv_convert_init(&player.convert, (int)wav->rate, (int)wav->channels);
  if (plot) {
    sv_plot_add_line(plot, "network delay");
    sv_plot_add_line(plot, "playout delay");
  }
  play(&player, replay, capture);
  SvPlayoutStats stats = sv_intake_stats(&player.voice.intake);
  sv_convert_clear(&player.convert);
  sv_voice_clear(&player.voice);
  return stats;
}
