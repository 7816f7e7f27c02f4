#include "playout/mix/mixer.h"

#include <math.h>
#include <string.h>

/* In a crowd, a talker who is being mixed gives way only to one 6 dB louder. */
static const double TENURE = 4;

static void free_seat(SvMixer *self, SvSeat *seat) {
  sv_feeds_unseat(&self->feeds, &seat->ear);
  sv_talker_clear(&seat->talker);
  if (self->last_talker == seat)
    self->last_talker = NULL;
  g_free(seat);
}

SvMixer *sv_mixer_new(const SvPlayoutSettings *playout, unsigned bitrate) {
  SvMixer *self = g_new(SvMixer, 1);
  *self = (SvMixer){.playout = *playout,
                    .limiter = SV_LIMITER_INIT,
                    .seats = g_ptr_array_new(),
                    .chosen = g_ptr_array_new()};
  sv_feeds_init(&self->feeds, bitrate);
  return self;
}

void sv_mixer_free(SvMixer *self) {
  for (guint i = 0; i < self->seats->len; i++)
    free_seat(self, self->seats->pdata[i]);
  g_ptr_array_unref(self->seats);
  g_ptr_array_unref(self->chosen);
  g_free(self);
}

SvSeat *sv_mixer_add(SvMixer *self) {
  SvSeat *seat = g_new0(SvSeat, 1);
  sv_talker_init(&seat->talker, &self->playout);
  g_ptr_array_add(self->seats, seat);
  return seat;
}

void sv_mixer_remove(SvMixer *self, SvSeat *seat) {
  sv_feeds_unseat(&self->feeds, &seat->ear);
  seat->left = true;
  seat->listens = false;
  seat->talker.barred |= !seat->talker.ended;
}

static double claim_of(const SvSeat *seat) {
  const SvTalker *talker = &seat->talker;
  return talker->ungated
             ? INFINITY
             : talker->loudness * talker->gain * talker->gain * (talker->applied > 0 ? TENURE : 1);
}

static int by_claim(gconstpointer a, gconstpointer b) {
  double first = claim_of(*(SvSeat *const *)a), second = claim_of(*(SvSeat *const *)b);
  return (first < second) - (first > second);
}

/* When all have stopped, the last microphone stays open, so that the line does not sound dead and
 * a lone talker is never gated at all. */
static void choose(SvMixer *self, SvTime start) {
  GPtrArray *chosen = self->chosen;
  SvSeat *latest = NULL;
  g_ptr_array_set_size(chosen, 0);
  for (guint i = 0; i < self->seats->len; i++) {
    SvSeat *seat = self->seats->pdata[i];
    sv_talker_hear(&seat->talker, start);
    seat->chosen = false;
    seat->talks = sv_talker_talks(&seat->talker, start);
    if (seat->talks)
      g_ptr_array_add(chosen, seat);
    if (seat->talks && !seat->talker.ungated &&
        (!latest || seat->talker.talks_until > latest->talker.talks_until))
      latest = seat;
  }
  if (latest)
    self->last_talker = latest;
  else if (self->last_talker && sv_talker_sounds(&self->last_talker->talker, start))
    g_ptr_array_add(chosen, self->last_talker);
  if (chosen->len > SV_MAX_TALKERS)
    g_ptr_array_sort(chosen, by_claim);
  for (guint i = 0; i < MIN(chosen->len, SV_MAX_TALKERS); i++)
    ((SvSeat *)chosen->pdata[i])->chosen = true;
}

static void add_to(float *restrict sum, const float *restrict sound) {
  for (int i = 0; i < SV_MIX_SPAN; i++)
    sum[i] += sound[i];
}

/* Afterwards `chosen` holds those who are audible. */
static void add_up(SvMixer *self, SvTime start) {
  memset(self->sum, 0, sizeof self->sum);
  g_ptr_array_set_size(self->chosen, 0);
  for (guint i = self->seats->len; i-- > 0;) {
    SvSeat *seat = self->seats->pdata[i];
    SvTalker *talker = &seat->talker;
    sv_talker_contribute(talker, seat->chosen, start);
    if (talker->audible) {
      add_to(self->sum, talker->sound);
      g_ptr_array_add(self->chosen, seat);
    } else if (seat->left && (talker->barred || sv_voice_is_empty(&talker->voice))) {
      free_seat(self, g_ptr_array_steal_index_fast(self->seats, i));
    }
  }
}

/* One gain serves all listeners, so nothing jumps when one changes encoders. */
static void limit(SvMixer *self) {
  float peaks[SV_MIX_SPAN];
  for (int i = 0; i < SV_MIX_SPAN; i++)
    peaks[i] = fabsf(self->sum[i]);
  for (guint place = 0; place < self->chosen->len; place++) {
    const float *sound = ((SvSeat *)self->chosen->pdata[place])->talker.sound;
    for (int i = 0; i < SV_MIX_SPAN; i++)
      peaks[i] = MAX(peaks[i], fabsf(self->sum[i] - sound[i]));
  }
  sv_limiter_run(&self->limiter, peaks, self->gains);
}

static void read_without(const SvMixer *self, const float *restrict own, float *restrict out) {
  for (int i = 0; i < SV_MIX_LENGTH; i++)
    out[i] = self->gains[i] * (self->sum[i] - own[i]);
}

void sv_mixer_read(const SvMixer *self, const SvSeat *seat, float out[SV_MIX_LENGTH]) {
  static const float nothing[SV_MIX_LENGTH];
  read_without(self, seat && seat->talker.audible ? seat->talker.sound : nothing, out);
}

static void encode(SvMixer *self) {
  float whole[SV_MIX_LENGTH], others[SV_MIX_LENGTH];
  sv_mixer_read(self, NULL, whole);
  sv_feeds_start_frame(&self->feeds, whole);
  for (guint i = 0; i < self->seats->len; i++) {
    SvSeat *seat = self->seats->pdata[i];
    if (seat->listens)
      sv_feeds_seat(&self->feeds, &seat->ear, seat->talker.audible);
    else
      sv_feeds_unseat(&self->feeds, &seat->ear);
    if (!seat->ear.own)
      continue;
    sv_mixer_read(self, seat, others);
    sv_feeds_encode_own(&self->feeds, &seat->ear, others);
  }
  sv_feeds_encode_shared(&self->feeds, whole);
}

void sv_mixer_run(SvMixer *self, SvTime start) {
  choose(self, start);
  add_up(self, start);
  limit(self);
  encode(self);
}
