/* An endpoint with all that it runs on: its keys, its transports and one mutex. An element, its
 * pads and the cipher elements all reach the endpoint through here, in any order of their state
 * changes. */
#pragma once

#include "elements/station/file_watch.h"
#include "elements/station/keyring.h"
#include "net/transports.h"

typedef struct SvStation SvStation;

/* What the station's element does. These are called with the station locked, and must not wait or
 * call out: sv_station_defer is for that. */
typedef struct {
  /* There is a new endpoint, which has not yet sent or received anything. */
  void (*started)(GstElement *element);
  /* Sees every event, and returns TRUE if it keeps this one. The station then posts notices, and
   * writes the logs. */
  gboolean (*take_event)(GstElement *element, SvEvent *event);
  /* Optional: the endpoint is about to be freed, with all its peers. */
  void (*stopping)(GstElement *element);
} SvStationClient;

typedef struct {
  SvStation *station;
  SvSecretKind kind;
  SvFileWatch *watch;
} SvListWatch;

struct SvStation {
  GstElement *element;
  const SvStationClient *client;
  SvOptionValues properties; /* under the element's object lock */

  GMutex lock; /* guards all below; taken before the element's object lock */
  GCond changed;
  int waiters;

  SvEndpoint *endpoint; /* NULL unless the element runs */
  guint generation;     /* rises with each new endpoint */
  SvLinkCounters last_counters;
  GQueue errands; /* to be run once the lock is free */
  gboolean running_errands;

  SvText *secrets[SV_SECRET_KINDS];
  gboolean probes; /* see SvLinkSettings; no property sets it */
  SvOptions options;
  SvKeyring *keyring;
  SvListWatch list_watches[SV_LISTS];
  SvTransports transports;
  SvWatch *watch;
  SvTime deadline; /* the watch's */
  int key_log;
};

void sv_station_init(SvStation *station, GstElement *element, const SvStationClient *client);
void sv_station_clear(SvStation *station);

/* After a failure it has posted the error. Stopping is needed either way. */
gboolean sv_station_open(SvStation *station);
/* Speech may come at once, so the element must be ready for it. */
void sv_station_start(SvStation *station);
void sv_station_stop(SvStation *station);

void sv_station_set_playing(SvStation *station, gboolean playing);
/* For the set-secret signal. */
gboolean sv_station_set_secret(SvStation *station, const char *kind, GBytes *content);

static inline void sv_station_lock(SvStation *station) {
  g_mutex_lock(&station->lock);
}

/* First sends what the endpoint has for the network, and hands its events to the client. Afterwards
 * it runs the errands. It never ticks the endpoint: the I/O thread does. */
void sv_station_unlock(SvStation *station);

/* The rest needs the lock. */

/* Does now what unlocking would do first. */
void sv_station_drain(SvStation *station);
/* Runs `func` once the lock is free. One thread at a time runs all errands, so they stay in order.
 */
void sv_station_defer(SvStation *station, void (*func)(GstElement *element, void *data),
                      void *data);
/* Until the endpoint has done something, sv_station_wake is called, or the deadline has come. */
void sv_station_wait(SvStation *station, SvTime deadline);
void sv_station_wake(SvStation *station);
