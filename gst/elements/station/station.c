/* The lock, and what passes between the endpoint and the world. */
#include "elements/station/station.h"

#include <errno.h>
#include <unistd.h>

#include "elements/station/reporting.h"

typedef struct {
  void (*func)(GstElement *element, void *data);
  void *data;
} Errand;

void sv_station_init(SvStation *station, GstElement *element, const SvStationClient *client) {
  *station = (SvStation){
      .element = element, .client = client, .transports = SV_TRANSPORTS_CLOSED, .key_log = -1};
  g_mutex_init(&station->lock);
  g_cond_init(&station->changed);
}

void sv_station_clear(SvStation *station) {
  for (int kind = 0; kind < SV_SECRET_KINDS; kind++)
    sv_text_free(station->secrets[kind]);
  sv_option_values_clear(&station->properties);
  g_mutex_clear(&station->lock);
  g_cond_clear(&station->changed);
}

void sv_station_defer(SvStation *station, void (*func)(GstElement *element, void *data),
                      void *data) {
  g_queue_push_tail(&station->errands, g_memdup2(&(Errand){func, data}, sizeof(Errand)));
}

void sv_station_wake(SvStation *station) {
  if (station->waiters > 0)
    g_cond_broadcast(&station->changed);
}

static void send_datagrams(SvStation *station) {
  SvDatagram *batch[SV_UDP_BATCH];
  for (int count = SV_UDP_BATCH; count == SV_UDP_BATCH;) {
    for (count = 0;
         count < SV_UDP_BATCH && (batch[count] = sv_endpoint_next_datagram(station->endpoint));)
      count++;
    if (count == 0)
      return;
    SvRoute failed;
    SvTime now = sv_rough_now();
    int number = sv_transports_send(&station->transports, batch, count, &failed, now);
    if (number != 0)
      sv_endpoint_notify(station->endpoint, SV_NOTICE_CANNOT_SEND, now,
                         "Cannot send to %s: %s. Check this machine's network and routes.",
                         sv_route_text(&failed).text, g_strerror(number));
    for (int i = 0; i < count; i++)
      g_free(batch[i]);
  }
}

static void take_event(SvStation *station, SvEvent *event) {
  if (station->client->take_event(station->element, event))
    return;
  if (event->kind == SV_EVENT_NOTICE)
    sv_report_notice(station, event);
  else if (event->kind == SV_EVENT_LOG)
    sv_report_log(station, event);
  else if (event->kind == SV_EVENT_LOOK_UP)
    sv_destinations_look_up(&station->transports.destinations, TRUE);
  else if (event->kind == SV_EVENT_KEY && write(station->key_log, event->data, event->size) < 0)
    sv_endpoint_notify(station->endpoint, SV_NOTICE_BAD_FILE, sv_now(),
                       "Cannot write to key-log-file: %s.", g_strerror(errno));
  sv_event_free(event);
}

/* An event may cause datagrams, and a datagram that cannot be sent an event. */
void sv_station_drain(SvStation *station) {
  send_datagrams(station);
  for (SvEvent *event; (event = sv_endpoint_next_event(station->endpoint));) {
    take_event(station, event);
    send_datagrams(station);
  }
  SvTime deadline = sv_endpoint_deadline(station->endpoint);
  if (deadline < station->deadline && station->watch)
    sv_watch_set_deadline(station->watch, station->deadline = deadline);
}

void sv_station_unlock(SvStation *station) {
  if (G_LIKELY(station->endpoint))
    sv_station_drain(station);
  while (G_UNLIKELY(station->errands.length > 0) && !station->running_errands) {
    g_autofree Errand *errand = g_queue_pop_head(&station->errands);
    station->running_errands = TRUE;
    g_mutex_unlock(&station->lock);
    errand->func(station->element, errand->data);
    g_mutex_lock(&station->lock);
    station->running_errands = FALSE;
  }
  g_mutex_unlock(&station->lock);
}

void sv_station_wait(SvStation *station, SvTime deadline) {
  if (station->endpoint)
    sv_station_drain(station);
  station->waiters++;
  g_cond_wait_until(&station->changed, &station->lock, deadline / SV_US);
  station->waiters--;
}

void sv_station_set_playing(SvStation *station, gboolean playing) {
  sv_station_lock(station);
  if (station->endpoint)
    sv_endpoint_set_paused(station->endpoint, !playing);
  sv_station_unlock(station);
}
