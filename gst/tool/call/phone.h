/* The softphone while it runs. phone.c follows the call, controls.c takes the user's keys and
 * commands, and status.c tells how it stands. */
#pragma once

#include "tool/call/sound.h"
#include "tool/call/talk_key.h"
#include "tool/service/service.h"

#define SV_REPORT_HISTORY 3 /* counts, a second apart */

typedef struct {
  guint64 sent, peer_expected, peer_lost, peer_repaired;
  guint64 opened, lost_on_path, repaired;
} SvPacketCounts;

typedef struct {
  SvServiceOptions service_options;
  SvSoundOptions sound_options;
  int timeout;
  gboolean push_to_talk;

  GstElement *pipeline, *call;
  SvSound sound;
  SvService *service;
  SvExit exit;

  gboolean playing, hanging_up, ringing;
  gboolean peer_hung_up, peer_is_silent, warned_of_silence, warned_of_stall;
  int seconds_alone, seconds_hanging_up;
  SvPacketCounts history[SV_REPORT_HISTORY]; /* the newest first */
  int history_size;

  gboolean has_keys;
  const char *prompt; /* for sv_phone_prompt(), after the link has said its own words */
  SvTalkKey talk_key;
  guint talk_timer;

  /* The link's thread uses these too. */
  GMutex lock;
  gboolean in_call, call_is_over;
  char *code; /* the spoken code, while --play waits for it to be confirmed or since it was */
  gboolean confirmed;
} SvPhone;

/* Runs the call, whose options are set and whose sound is attached, to its end. */
SvExit sv_phone_run(SvPhone *phone);
void sv_phone_hang_up(SvPhone *phone);
/* FALSE if no code waits for it. */
gboolean sv_phone_confirm(SvPhone *phone);
gboolean sv_phone_awaits_confirmation(SvPhone *phone);

extern const SvServiceCommand sv_phone_commands[];
void sv_phone_open_keys(SvPhone *phone);
void sv_phone_close_keys(SvPhone *phone);
/* Tells the user how to give `command`, which is "answer" or "confirm". */
void sv_phone_prompt(SvPhone *phone, const char *command);

extern const SvMetric sv_phone_metrics[];
void sv_phone_status(void *phone, GstStructure *status, gboolean last);
void sv_phone_describe(const GstStructure *status, gboolean live, GString *line);
/* Once a second. */
void sv_phone_take_stock(SvPhone *phone);
